"""Exports: a folder of results and reports that others can read, run again and verify."""

import logging
import platform
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tomlkit

from viewshift.benchmarks.api import FolderResults
from viewshift.benchmarks.destination import check_export_folder
from viewshift.benchmarks.experiments import manifest, objects
from viewshift.benchmarks.experiments.from_cells import experiment_text
from viewshift.benchmarks.experiments.own_code import OwnCode, git_state
from viewshift.benchmarks.experiments.places import relocated
from viewshift.benchmarks.experiments.privacy import holds_private_path, holds_secret, scrubbed
from viewshift.benchmarks.experiments.requirements import requirement_files
from viewshift.benchmarks.experiments.stored_run import CODE_FOLDER, StoredRun, with_files
from viewshift.benchmarks.outcome import BenchmarkResults
from viewshift.benchmarks.planning.cell import Cell, as_json
from viewshift.benchmarks.planning.provenance import NUMERICAL_PACKAGES, environment, source_digest
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.suites import SUITES
from viewshift.benchmarks.suites.lookup import installed_suites
from viewshift.errors import InputError, ViewshiftError
from viewshift.reports.beside import PUBLISHED
from viewshift.reports.document import Document
from viewshift.reports.own_files import REPORT_FILES, as_bytes, remove_written, write_files
from viewshift.reports.render import report_files
from viewshift.wording import listed

logger = logging.getLogger(__name__)

EXPERIMENT_FILE = "experiment.toml"
_ENCODER_KEYS = ("text", "image", "text_encoder", "backbones")

Contents = dict[str, str | bytes | Path]


def export_results(loaded: FolderResults, folder: Path, own_files: bool = True) -> list[Path]:
    """Write the results table, the report and the experiment into `folder`, and give their files.

    Without `own_files`, the user's code and data are listed with their checksums, and not copied.
    """
    check_export_folder(folder, loaded.folder)
    cells = loaded.results.cells
    for row in cells.drop_duplicates(["variant", "params"]).itertuples():
        if holds_secret(row.params) or holds_secret(row.variant):
            raise InputError(
                f"A parameter of {row.method} seems to hold a token or a password, so nothing was "
                "exported. Have the method read it from the environment, and run it again."
            )
    results = replace(loaded.results, cells=cells.assign(reason=cells["reason"].map(scrubbed)))
    contents: Contents = {**report_files(Document(results, loaded.catalogue, loaded.metric))}
    run, parcel = StoredRun(loaded.folder), None
    if run.is_store:
        parcel = _Parcel(run, own_files)
        contents |= parcel.packed(loaded, contents, folder)
    elif run.files:
        contents |= _passed_on(run, contents, own_files)
    earlier = _files_of_earlier_export(folder)
    written = write_files(folder, contents)
    results.write(folder)
    remove_written(folder, earlier - contents.keys())
    if parcel:
        parcel.tell(folder)
    return written


def _files_of_earlier_export(folder: Path) -> set[str]:
    try:
        return {*manifest.listed_files(folder), manifest.MANIFEST_FILE}
    except InputError:
        return set()


def _passed_on(run: StoredRun, report: Contents, own_files: bool) -> Contents:
    """An export of an export keeps its files and their checksums, but for the new report's."""
    names = [name for name in run.files if name not in report and (run.folder / name).is_file()]
    own = (f"{CODE_FOLDER}/", "data/", f"{objects.FOLDER}/")
    renewed = {
        name: manifest.checksum(as_bytes(report[name])) for name in run.files.keys() & report
    }
    return {
        **{name: run.folder / name for name in names if own_files or not name.startswith(own)},
        manifest.MANIFEST_FILE: manifest.renewed_text(run.folder, renewed),
    }


class _Parcel:
    """What an export carries beside its tables, and what the user must be told of it."""

    def __init__(self, run: StoredRun, own_files: bool) -> None:
        self.run, self.copies_own_files = run, own_files
        self.own: dict[str, Path] = {}
        """The user's files, by their paths in the export."""
        self.kinds: dict[str, str] = {}
        self.withheld: set[str] = set()
        self.warnings: list[str] = []
        self.made: Contents = {}
        self.code = OwnCode()
        self.recipes: dict[str, tuple[str, dict[str, Any]]] = {}
        """For each suite config: its file in the export, and itself with the paths there."""

    def packed(self, loaded: BenchmarkResults, report: Contents, folder: Path) -> Contents:
        cells = [record.cell for record in self.run.records]
        for cell in {as_json([c.suite, c.suite_config, c.suite_hash]): c for c in cells}.values():
            self._add_suite(cell)
        for cell in {(c.variant, c.code, objects.method_file(c)): c for c in cells}.values():
            self._add_method(cell)
        self._add_code()
        self._add_experiment(cells, loaded)
        self._check_versions()
        self.made |= requirement_files(self.code.libraries)
        self.made[manifest.RECORDS_FILE] = manifest.records_bytes(
            map(self._public, self.run.records)
        )

        # The page and the figures are left out, since `report` may draw them again in place.
        checked = {**self.made, **{name: report[name] for name in REPORT_FILES[:3]}}
        files = {name: manifest.checksum(as_bytes(given)) for name, given in checked.items()}
        files |= {name: self._inspected(name, path) for name, path in self.own.items()}
        place = next(iter(self.code.files.values()), self.run.folder / "cells").parent
        facts = {
            "python": platform.python_version(),
            "your_repository": git_state(place, [self.run.folder, folder]),
            "rows": {f"{c.suite} {c.task}": c.data_version for c in cells},
        }
        copied = {name: path for name, path in self.own.items() if name not in self.withheld}
        return self.made | copied | {manifest.MANIFEST_FILE: manifest.manifest_text(facts, files)}

    def tell(self, folder: Path) -> None:
        for is_withheld, opening in (
            (False, "These of yours are in it. Leave them out with --no-own-files."),
            (True, "These of yours are left out. It verifies once they are put in these places."),
        ):
            shown = [name for name in self.kinds if (name in self.withheld) == is_withheld]
            if shown:
                lines = "".join(f"\n  {name}: {self.kinds[name]}" for name in shown)
                logger.warning("Exported to %s. %s%s", folder, opening, lines)
        for warning in dict.fromkeys(self.warnings):
            logger.warning("Warning: %s", warning)

    def _add(self, name: str, path: Path, kind: str = "") -> None:
        self.own[name] = path
        if kind:
            self.kinds[name] = kind

    def _inspected(self, name: str, path: Path) -> dict[str, str]:
        content = path.read_bytes()
        # Tables hold all sorts of text, and the user knows what is in theirs.
        text = "" if name.startswith("data/") else content.decode(errors="ignore")
        if not self.copies_own_files:
            self.withheld.add(name)
        elif holds_secret(text):
            self.withheld.add(name)
            self.warnings.append(f"{name} seems to hold a token or a password.")
        elif holds_private_path(text):
            self.warnings.append(f"{name} holds an absolute path of this machine.")
        return manifest.checksum(content, by_line=name not in self.withheld)

    def _add_object(self, file: str, kind: str) -> None:
        try:
            header = objects.read_header(self.run.folder / file)
        except InputError as error:
            self.warnings.append(f"The export cannot be verified without {kind}. {error}")
            return
        holds = ", with the code and the global values that it uses" * bool(header.python)
        self._add(file, self.run.folder / file, kind + holds)
        if header.has_path:
            self.warnings.append(f"{file} holds an absolute path of this machine.")
        for module in header.modules:
            self.code.add(module)

    def _add_suite(self, cell: Cell) -> None:
        options = cell.suite_config or (SUITES[cell.suite].defaults if cell.suite in SUITES else {})
        if any(key in options for key in _ENCODER_KEYS) or cell.suite == "amazon-text":
            self.code.libraries |= {"transformers", "PIL"}
        if file := objects.suite_file(cell):
            self._add_object(file, f"all the data of the suite {cell.suite}")
        elif cell.suite_config and as_json(cell.suite_config) not in self.recipes:
            self._add_tables(cell, cell.suite_config)
        elif cell.suite in installed_suites():
            self.code.add(installed_suites()[cell.suite].module)

    def _add_tables(self, cell: Cell, recipe: dict[str, Any]) -> None:
        home = "data/" + re.sub(r"[^\w-]", "_", cell.suite)
        if any(file.lower().startswith(f"{home.lower()}/") for file, _ in self.recipes.values()):
            home += f"-{len(self.recipes) + 1}"
        folders: dict[Path, str] = {}

        def carry(original: str) -> str:
            path = relocated(original, self.run.folder)
            # Tables from two folders may share a name.
            inner = folders.setdefault(path.parent, f"{len(folders) + 1}/" if folders else "")
            name = f"{home}/{inner}{path.name}"
            if path.is_file():
                self._add(name, path, f"every row and column of {path}")
            return name

        carried = with_files(recipe, carry)
        for key in ("text_encoder", "backbones"):
            if key in carried and any(Path(n).is_dir() for n in carried[key].split(",")):
                carried[key] = ",".join(Path(name).name for name in carried[key].split(","))
                self.warnings.append(f"The encoder's folder {recipe[key]} is not copied.")
        self.recipes[as_json(recipe)] = f"{home}/suite.toml", carried
        beside = with_files(carried, lambda name: name.removeprefix(f"{home}/"))
        self.made[f"{home}/suite.toml"] = tomlkit.dumps(beside)
        try:
            suite = self.run.suite(cell)
        except ViewshiftError as error:
            self.warnings.append(f"The export cannot be verified without its data. {error}")
            return
        if cell.suite_hash and suite.edition != cell.suite_hash:
            self.warnings.append(f"The data of {cell.suite} has changed since it was run.")
        self._add_images(suite.make_task, {p: f"{home}/{inner}" for p, inner in folders.items()})

    def _add_images(self, data: Any, homes: dict[Path, str]) -> None:
        column = data.spec.image
        for table in (t for t in data.tables.values() if column and t.has(column)):
            # A domain may be a folder of images, with no table.
            home = homes.get(table.folder) or f"{homes[table.folder.parent]}{table.folder.name}/"
            for written in map(str, table.column(column).dropna().unique()):
                inner = Path(written.replace("\\", "/"))
                if inner.is_absolute() or ".." in inner.parts:
                    self.warnings.append(f"Images outside {table.folder} are not copied.")
                elif (table.folder / inner).is_file():
                    self._add(home + inner.as_posix(), table.folder / inner)
                    self.kinds[home] = f"the images of {table.folder}"
            if not self.copies_own_files:
                self.withheld.add(home)

    def _add_method(self, cell: Cell) -> None:
        if file := objects.method_file(cell):
            self._add_object(file, f"the estimator {cell.method}")
        if holds_private_path(as_json(cell.params)):
            self.warnings.append(f"A parameter of {cell.method} is an absolute path of yours.")
        if not cell.is_users:
            return
        for module in cell.modules:
            self.code.add(module)
        if cell.modules and source_digest(cell.modules) != cell.code:
            is_found = all(find_spec(module.partition(".")[0]) for module in cell.modules)
            fault = "has changed since it was run" if is_found else "cannot be found from here"
            self.warnings.append(f"The code of {cell.method} {fault}, so it may not verify.")

    def _add_code(self) -> None:
        for name, path in self.code.files.items():
            self._add(f"{CODE_FOLDER}/{name}", path, f"a copy of {path}")
        if named := sorted(map(str, self.code.named)):
            self.warnings.append(
                f"Your code names {listed(named)}. Only Python files are copied, so put any other "
                f"that a method reads beside its module, in {CODE_FOLDER}/."
            )

    def _add_experiment(self, cells: Iterable[Cell], loaded: BenchmarkResults) -> None:
        def suite_entry(cell: Cell) -> str:
            if cell.suite_config:
                return self.recipes[as_json(cell.suite_config)][0]
            return objects.suite_file(cell) or cell.suite

        top = {"code": CODE_FOLDER} if self.code.files else {}
        top |= {"metric": loaded.metric} if loaded.metric else {}
        top |= {"baselines": PUBLISHED} if loaded.baselines and not loaded.baselines.folder else {}
        text, left_out = experiment_text(list(cells), self.run.folder, suite_entry, top)
        self.made[EXPERIMENT_FILE] = text
        if left_out:
            self.warnings.append(
                f"{EXPERIMENT_FILE} lacks {listed(left_out, 5)}, which only Python can ask for."
            )

    def _check_versions(self) -> None:
        for name in ("viewshift", *NUMERICAL_PACKAGES):
            now = environment().get(name)
            if others := {r.environment.get(name, now) for r in self.run.records} - {now}:
                self.warnings.append(
                    f"Cells were computed with {name} {listed(sorted(map(str, others)))}, but the "
                    f"requirements are this environment's, which has {now or 'none'}."
                )

    def _public(self, record: Record) -> Record:
        """Without the paths of this machine. None of these fields is in the cell's key."""
        cell = record.cell
        recipe = self.recipes[as_json(cell.suite_config)][1] if cell.suite_config else None
        cell = replace(cell, suite_config=recipe, script=Path(cell.script).name)
        return replace(record, cell=cell, reason=scrubbed(record.reason), traceback="")
