"""Keeping a user's tokens and private folders out of an export."""

import re
from pathlib import Path

_SECRET = re.compile(
    r"""\b(?:hf_[A-Za-z0-9]{30,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}
    |sk-[\w-]{32,}|xox[abp]-[\w-]{20,}|AKIA[A-Z0-9]{16}\b)
    |-----BEGIN\ [A-Z\ ]*PRIVATE\ KEY
    |(?<=://)[^\s/:@{}]+:[^\s/@{}]+(?=@)
    |(?i:(?:password|secret|(?:api|access|secret)_?key|(?<![a-z])(?<!pad_|eos_|bos_|unk_)token)
    ["']?\s*(?::\s*str\s*)?[:=]\s*["'][\w+/=.!@#$%&*-]{8,}["'])""",
    re.VERBOSE,
)
_ABSOLUTE_PATH = re.compile(r"""(?<![\w:/\\.~)\]])(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"]+){2,}""")


def holds_secret(text: str) -> bool:
    """Whether it has a well-known kind of token, or text that is assigned to a name for one."""
    return _SECRET.search(text) is not None


def holds_private_path(text: str) -> bool:
    forms = (form for f in _private_folders() for form in (f, f.replace("\\", "\\\\")))
    return any(re.search(rf"(?<![\w/]){re.escape(form)}(?![\w-])", text) for form in forms)


def scrubbed(message: str) -> str:
    """An error's message, with its paths cut down to their last names, and without tokens."""
    for folder in _private_folders():
        # A folder's name may hold spaces, at which the pattern would stop.
        message = re.sub(rf"(?<![\w/]){re.escape(folder)}(?![\w-])", "/./.", message)
    message = _ABSOLUTE_PATH.sub(lambda path: re.split(r"[/\\]", path[0])[-1], message)
    return _SECRET.sub("[removed]", message)


def _private_folders() -> list[str]:
    return [str(folder) for folder in (Path.cwd(), Path.home()) if folder != folder.parent]
