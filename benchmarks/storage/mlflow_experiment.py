"""Making one suite's MLflow experiment hold what it is told to, each run once."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from viewshift.benchmarks.storage.mlflow_artifacts import Uploader, local_folder
from viewshift.benchmarks.storage.mlflow_ledger import GONE, Entry, Ledger
from viewshift.benchmarks.storage.mlflow_runs import (
    ARTIFACTS_TAG,
    KEY_TAG,
    MISSING,
    STAMP_TAG,
    all_runs,
    log_record,
    log_values,
    stamp,
)
from viewshift.benchmarks.storage.mlflow_sqlite import Point
from viewshift.benchmarks.storage.mlflow_summaries import (
    ID_TAG,
    OWNER_TAG,
    PARENT_TAG,
    SUMMARY_STAMP_TAG,
    ParentRun,
    saved_views,
)
from viewshift.benchmarks.storage.record import Record

HALF_LOGGED = "half-logged"
BLANK = "blank"


class ExperimentWriter:
    """`owner` names the results folder, since several may share a server and its experiments."""

    def __init__(
        self, client: Any, experiment: Any, ledger: Ledger, uploader: Uploader, owner: str
    ) -> None:
        self._client, self._experiment, self._ledger = client, experiment, ledger
        self._uploader, self._owner = uploader, owner
        entries = ledger.read()
        if entries is None:
            entries = self._survey()
            ledger.write(entries)
        self._entries = entries

    def add_cell(self, record: Record, parent: ParentRun) -> None:
        """Log the record under `parent`, unless MLflow has it, or has the cell's result."""
        entry = self._entries.get(record.cell.key)
        if entry is not None and entry.stamp in (stamp(record), "ok"):
            return
        self._remove(record.cell.key)
        parent_id = self._parent_id(parent)
        run_id, has_artifacts = log_record(
            self._client,
            self._experiment.experiment_id,
            record,
            parent.cell_tags(parent_id),
            self._uploader,
        )
        entry = Entry(run_id, stamp(record), parent_id)
        self._note(record.cell.key, entry if has_artifacts else entry._replace(artifacts=MISSING))

    def arrange(self, parents: Sequence[ParentRun], records: Mapping[str, Record]) -> None:
        """Leave exactly these parents, each with its figures and its cells."""
        stamps = {parent.identity: parent.stamp for parent in parents}
        for name, entry in list(self._entries.items()):
            # MLflow cannot take a metric back, so a summary whose figures change is replaced.
            is_wanted = name in stamps and entry.stamp in (stamps[name], BLANK)
            if name.startswith("summary-") and not is_wanted:
                self._remove(name)
        for parent in parents:
            self._fill(parent)
            for key in parent.keys:
                self.add_cell(records[key], parent)
                self._complete(records[key], parent)
        for name, view in saved_views(parents).items():
            if self._experiment.tags.get(name) != view:
                self._client.set_experiment_tag(self._experiment.experiment_id, name, view)

    def _parent_id(self, parent: ParentRun) -> str:
        if parent.identity not in self._entries:
            tags, experiment_id = parent.tags(self._owner), self._experiment.experiment_id
            run = self._client.create_run(experiment_id, None, tags, parent.name)
            self._note(parent.identity, Entry(run.info.run_id, BLANK))
        return self._entries[parent.identity].run_id

    def _fill(self, parent: ParentRun) -> None:
        run_id, now = self._parent_id(parent), int(1000 * time.time())
        if self._entries[parent.identity].stamp == BLANK:
            metrics = [Point(name, value, now) for name, value in parent.metrics.items()]
            log_values(self._client, run_id, metrics, {}, {SUMMARY_STAMP_TAG: parent.stamp})
            self._client.set_terminated(run_id)
            self._note(parent.identity, Entry(run_id, parent.stamp))

    def _complete(self, record: Record, parent: ParentRun) -> None:
        """Move the cell's run under `parent`, and give it any artifacts that it lacks."""
        entry, parent_id = self._entries[record.cell.key], self._parent_id(parent)
        tags = parent.cell_tags(parent_id) if entry.parent != parent_id else {}
        if entry.artifacts == MISSING and self._uploader.error is None:
            run = self._client.get_run(entry.run_id)
            if self._uploader.upload(run, record):
                entry = Entry(entry.run_id, entry.stamp)
                tags[ARTIFACTS_TAG] = entry.artifacts
        if tags:
            log_values(self._client, entry.run_id, (), {}, tags)
            self._note(record.cell.key, entry._replace(parent=parent_id))

    def _remove(self, name: str) -> None:
        if name in self._entries:
            self._client.delete_run(self._entries[name].run_id)
            self._ledger.note(name, GONE)
            del self._entries[name]

    def _note(self, name: str, entry: Entry) -> None:
        self._ledger.note(name, entry)
        self._entries[name] = entry

    def _survey(self) -> dict[str, Entry]:
        """What MLflow holds. Restoring deleted runs can double a cell; its best run is kept."""
        found = [
            pair for run in all_runs(self._client, self._experiment) if (pair := self._read(run))
        ]
        entries: dict[str, Entry] = {}
        for name, entry in sorted(found, key=lambda pair: pair[1].stamp != "ok"):
            if entries.setdefault(name, entry) != entry:
                self._client.delete_run(entry.run_id)
        return entries

    def _read(self, run: Any) -> tuple[str, Entry] | None:
        tags, run_id, is_running = run.data.tags, run.info.run_id, run.info.status == "RUNNING"
        if ID_TAG in tags and tags.get(OWNER_TAG) == self._owner:
            unfinished = HALF_LOGGED if run.data.metrics else BLANK
            filled = tags.get(SUMMARY_STAMP_TAG, HALF_LOGGED)
            return tags[ID_TAG], Entry(run_id, unfinished if is_running else filled)
        if STAMP_TAG not in tags or KEY_TAG not in tags:
            return None
        logged = HALF_LOGGED if is_running else tags[STAMP_TAG]
        entry, folder = (
            Entry(run_id, logged, tags.get(PARENT_TAG, "-")),
            local_folder(run.info.artifact_uri),
        )
        if tags.get(ARTIFACTS_TAG) == MISSING or (
            logged == "ok" and folder and not folder.exists()
        ):
            entry = entry._replace(artifacts=MISSING)
        return tags[KEY_TAG], entry
