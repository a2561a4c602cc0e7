import hashlib
import io
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from tests.datasets.folders import use_empty_folders
from viewshift.datasets.fetch import RETRY_WAITS, DownloadError, RemoteFile, fetch_all
from viewshift.errors import DataUnavailableError

CONTENT = b"hello\n"
GIT_HASH_OBJECT = "ce013625030ba8dba906f756967f9e9ca394464a"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        trouble = self.server.troubles.pop(0) if self.server.troubles else self.path
        if trouble == "/dropped":
            return
        if isinstance(trouble, int):
            self.send_response(trouble)
            if trouble == 429:
                self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            return
        self.send_response(404 if self.path == "/absent" else 200)
        body = self.server.files.get(self.path, CONTENT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"/cut": body[:3], "/wrong": body.upper()}.get(trouble, body))


@pytest.fixture
def server(monkeypatch, tmp_path):
    use_empty_folders(monkeypatch, tmp_path)
    monkeypatch.setenv("VIEWSHIFT_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.troubles, running.waits = [], [], []
        running.files, running.retry_after = {}, "7"
        clock = SimpleNamespace(sleep=running.waits.append)
        monkeypatch.setattr("viewshift.datasets.fetch.time", clock)
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def fetch(file):
    return fetch_all([file])[0]


def remote(server, path="/whole", **checksum):
    checksum = checksum or {"sha256": hashlib.sha256(CONTENT).hexdigest()}
    return RemoteFile("file.bin", f"http://127.0.0.1:{server.server_port}{path}", **checksum)


@pytest.mark.parametrize("checksum", [{}, {"git_blob_sha1": GIT_HASH_OBJECT}])
def test_a_file_is_downloaded_once_and_again_if_damaged(server, checksum):
    file = remote(server, **checksum)
    assert fetch(file) == fetch(file)
    assert len(server.asked) == 1
    fetch(file).write_bytes(b"other\n")
    assert fetch(file).read_bytes() == CONTENT


def test_the_given_folder_comes_first_and_is_never_written_to(server, tmp_path):
    given = tmp_path / "given/file.bin"
    given.write_bytes(CONTENT)
    assert (fetch(remote(server)), server.asked) == (given, [])
    given.write_bytes(b"bad")
    assert fetch(remote(server)).read_bytes() == CONTENT
    assert given.read_bytes() == b"bad"


@pytest.mark.parametrize(
    ("path", "reason"), [("/cut", "cut off"), ("/wrong", "wrong checksum"), ("/absent", "404")]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, tmp_path, path, reason):
    with pytest.raises(DownloadError, match=reason) as raised:
        fetch(remote(server, path))
    assert remote(server, path).url in str(raised.value)
    assert str(tmp_path / "given/file.bin") in str(raised.value)
    assert list((tmp_path / "cache/data").iterdir()) == []
    assert fetch(remote(server)).read_bytes() == CONTENT


def test_offline_asks_no_server(server, monkeypatch, tmp_path):
    monkeypatch.setenv("VIEWSHIFT_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match="is missing, and VIEWSHIFT_OFFLINE") as raised:
        fetch(remote(server))
    assert not isinstance(raised.value, DownloadError)
    (tmp_path / "given/file.bin").write_bytes(b"bad")
    with pytest.raises(DataUnavailableError, match="is damaged"):
        fetch(remote(server))
    assert server.asked == []


def test_simultaneous_downloads_all_see_a_whole_file(server):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: fetch(remote(server)).read_bytes(), range(4))) == {CONTENT}


@pytest.mark.parametrize("trouble", [500, 502, 503, "/dropped", "/cut"])
def test_a_passing_fault_is_retried_after_longer_and_longer_waits(server, trouble):
    server.troubles = [trouble] * 4
    assert fetch(remote(server)).read_bytes() == CONTENT
    assert (len(server.asked), server.waits) == (5, [2, 4, 8])


def test_a_server_that_asks_for_a_wait_gets_it_and_the_wait_shows(server, capsys):
    server.troubles = [429, 429]
    assert fetch(remote(server)).read_bytes() == CONTENT
    assert server.waits == [7, 7]
    assert capsys.readouterr().err.count("Waiting 7 s to try again: the server answered 429") == 2


def test_a_requested_wait_that_makes_no_sense_gives_the_usual_ones(server):
    server.troubles, server.retry_after = [429] * 3, "soon"
    assert (fetch(remote(server)).read_bytes(), server.waits) == (CONTENT, [2, 4])


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGINT to send to one process.")
def test_ctrl_c_ends_a_wait_and_leaves_no_file(server, tmp_path):
    server.troubles, server.retry_after = [429], "1800"
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from viewshift.datasets.fetch import *; fetch_all([{remote(server)!r}])"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(b"Waiting 1,800 s") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert list((tmp_path / "cache/data").iterdir()) == []


@pytest.mark.parametrize(
    ("trouble", "reason"), [(429, "429"), (503, "503"), ("/dropped", "reached"), ("/cut", "cut")]
)
def test_a_lasting_fault_is_given_up_on(server, trouble, reason):
    server.troubles = [trouble] * 99
    with pytest.raises(DownloadError, match=reason):
        fetch(remote(server))
    assert len(server.asked) == 1 + len(RETRY_WAITS)


def test_an_absent_file_is_asked_for_once(server):
    with pytest.raises(DownloadError):
        fetch(remote(server, "/absent"))
    assert len(server.asked) == 1


def in_archive(server, **served):
    """The files a, b and c, in an archive that has the contents `served` in place of theirs."""
    contents = {name: name.encode() for name in "abc"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (contents | {"unlisted": b"?"} | served).items():
            if data:
                archive.writestr(f"repository-commit/data/{name}.jpg", data)
    server.files["/commit.zip"], url = packed.getvalue(), remote(server, "/commit.zip").url
    return [
        RemoteFile(f"set/{name}", url, hashlib.sha256(data).hexdigest(), member=f"data/{name}.jpg")
        for name, data in contents.items()
    ]


def downloaded(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache/data").rglob("*") if path.is_file())


def test_one_request_brings_the_listed_files_that_are_not_here(server, tmp_path):
    files = in_archive(server)
    (tmp_path / "given/set").mkdir()
    (tmp_path / "given/set/b").write_bytes(b"b")
    for _ in range(2):
        assert [path.read_bytes() for path in fetch_all(files)] == [b"a", b"b", b"c"]
    assert (server.asked, downloaded(tmp_path)) == (["/commit.zip"], ["a", "c"])


@pytest.mark.parametrize(("data", "reason"), [(b"other", "wrong checksum"), (None, "lacks it")])
def test_each_file_of_an_archive_is_checked(server, tmp_path, data, reason):
    with pytest.raises(DownloadError, match=rf"set/b is missing.*{reason}.*data/b\.jpg in http"):
        fetch_all(in_archive(server, b=data))
    assert downloaded(tmp_path) == ["a"]


def test_a_page_in_place_of_an_archive_is_refused(server, tmp_path):
    files = in_archive(server)
    server.files["/commit.zip"] = b"<html>"
    with pytest.raises(DownloadError, match="no sound ZIP archive"):
        fetch_all(files)
    assert downloaded(tmp_path) == []
