"""A job: settings and a structure that can be changed and run again."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from debye import _native
from debye._batch import NO_ATOMS, Batch, StructureLike, as_batch, as_positions, atom_counts
from debye._errors import InputError, check, tell
from debye._gradient import Variable, differentiate
from debye._history import History
from debye._results import Fit, Plot, Table, make_fit, read_particle
from debye._settings import Data, Step, are_paths, as_curve, flatten, is_text, setting_step
from debye._structure import Array, Path, Structure, cell_edges

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from debye._keywords import JobKeywords, Settings
    from debye._native import Task

Progress: TypeAlias = Callable[[float], object]


class _Handle:
    """Lends the library's job to one call at a time."""

    def __init__(self) -> None:
        self._job = _native.create()
        self._lock = threading.Lock()

    def __enter__(self) -> object:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("the job is in use; give each thread a job of its own")
        return self._job

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


class Job:
    """Settings and a structure, and after run() their results.

    The settings are those of debye.cfg(5), and override any run file. q.max is written
    q={"max": 12} or q__max=12, and None restores a default. A pickle or a copy has all that the
    job was given, and must be run for its results.
    """

    _has_history = True
    _asked: Sequence[str]
    _atom_counts: tuple[int, ...]  # of each structure in memory

    def __init__(
        self,
        structure: StructureLike | None = None,
        run_file: Path | None = None,
        **settings: Unpack[JobKeywords],
    ) -> None:
        self._open(None if run_file is None else os.fsencode(run_file))
        if structure is not None:
            self.set_structure(structure)
        self._assign(flatten(settings))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open(state["_history"].run_file())
        for step in state["_history"]:
            self._take(step)
        self._atom_counts = state["_atom_counts"]

    def set(self, **settings: Unpack[Settings]) -> None:
        """Change settings, and keep the others."""
        self._assign(flatten(settings))

    def set_structure(self, structure: StructureLike) -> None:
        """Replace the structure. Atoms in memory are copied, and a file is read by each run."""
        if are_paths(structure):
            self._take(setting_step("structure.file", structure))
            self._set_atoms(NO_ATOMS)
        else:
            self._set_atoms(as_batch(structure))

    def move(
        self, positions: ArrayLike | Sequence[ArrayLike], cell: ArrayLike | None = None
    ) -> None:
        """Give the atoms in memory new positions, and if it is given a new cell.

        A batch takes an array (members, atoms, 3) or a list of arrays, and one cell or one each.
        """
        xyz, counts = as_positions(positions)
        held = self._atom_counts
        if counts is not None and held and counts != held:
            if len(counts) != len(held):
                raise InputError(f"there are {len(held)} members, and positions of {len(counts)}")
            index = next(i for i in range(len(held)) if counts[i] != held[i])
            raise InputError(
                f"member {index} has {held[index]} atoms, and is given {counts[index]} positions"
            )
        cells = cell_edges(cell, len(held) or None)
        self._take(Step("positions" if cell is None else "cells", "move_atoms", (xyz, cells)))

    def set_data(self, data: Data) -> None:
        """Make a run fit a measured curve: a path, (x, y) or (x, y, sigma)."""
        if is_text(data):
            self._take(setting_step("fit.data", data))
        curve = (None, None, None) if is_text(data) else as_curve(data, "the data")
        self._take(Step("data", "set_data", curve))

    def describe(self) -> dict[str, Any]:
        """Read the input and return the report, computing nothing."""
        self._work("describe")
        return self.report()

    def run(self, *tables: str, progress: Progress | None = None) -> None:
        """Compute the tables: "intensity", "structure_factor", "pdf" or "distances".

        Those that an output setting names are computed too; with neither, the intensity is.
        `progress` is called with the fraction done, and what it raises stops the run.
        """
        with self._handle as job:
            for name in self._asked:
                _native.ask_for(job, name, False)
            self._asked = tables
            for name in tables:
                check(_native.ask_for(job, name, True))
        self._work("run", progress)

    def fit(self, *tables: str, progress: Progress | None = None) -> Fit:
        """Run a job that has data, and return what was found."""
        self.run(*tables, progress=progress)
        report = self.report()
        if "fit" not in report:
            raise InputError("there is nothing to fit; give the data")
        return make_fit(report, self.table, self.plot())

    @overload
    def gradient(
        self, table: str, weights: ArrayLike, by: Variable = ..., *, progress: Progress | None = ...
    ) -> Array: ...

    @overload
    def gradient(
        self,
        table: str,
        weights: ArrayLike,
        by: list[Variable] | tuple[Variable, ...],
        *,
        progress: Progress | None = ...,
    ) -> tuple[Array, ...]: ...

    def gradient(
        self,
        table: str,
        weights: ArrayLike,
        by: Variable | Sequence[Variable] = "positions",
        *,
        progress: Progress | None = None,
    ) -> Array | tuple[Array, ...]:
        """The derivative of the sum of weights times I, S or G, by each atom. It needs no run.

        `table` is "intensity", "structure_factor" or "pdf", and `weights` has a number for each of
        its rows. `by` is "positions", which gives (atoms, 3), "occupancy" or "biso"; several give
        a tuple. A batch takes a row of weights for each member. Members of one size give one more
        dimension, and the atoms of others follow one another.
        """
        names = [by] if isinstance(by, str) else by
        with self._handle as job:
            found = differentiate(job, table, weights, names, self._atom_counts, progress)
        return found[0] if isinstance(by, str) else found

    def validate(self, seconds: float = 30) -> float:
        """Check the last run against the reference sum, and return the error found."""
        self._work("validate", seconds=seconds)
        return float(self.report()["validation"]["error"])

    def write(self) -> None:
        """Write the files that the output settings name."""
        self._work("write")

    def table(self, name: str = "intensity") -> Table:
        """The columns of a table of the last run, by name. With several frames it is the mean.

        That of a data set is named as in "datasets.x.intensity".
        """
        table = self._table(name, -1)
        if table is None:
            raise InputError(f"there is no table {name!r}; run the job and ask for it first")
        return table

    def frames(self, name: str = "intensity") -> list[Table]:
        """Of a batch, or with output={"frames": "each"}: that table for each structure."""
        tables: list[Table] = []
        while (table := self._table(name, len(tables))) is not None:
            tables.append(table)
        return tables

    def frame_count(self) -> int:
        """How many tables frames() has; 0 when only their mean was made."""
        with self._handle as job:
            return _native.frame_count(job)

    def rows(self, name: str = "intensity", column: str | None = None) -> Array:
        """One column of those tables, as an array with a row each: I, S, G or p unless named."""
        mean = self.table(name)
        if column is not None and column not in mean:
            raise InputError(f"{name} has no column {column!r}; it has {', '.join(mean)}")
        index = 1 if column is None else [*mean].index(column)
        rows = np.empty((self.frame_count(), len([*mean.values()][0])))
        with self._handle as job:
            check(_native.copy_frames(job, name, index, rows))
        return rows

    def plot(self) -> Plot:
        """The figure of output.plot, for the last run."""
        return Plot(self._text("plot", None))

    def particle(self, phase: str | None = None) -> Structure:
        """The atoms of output.particle, for the last run; of the first phase unless named."""
        return read_particle(self._text("particle", phase))

    def report(self) -> dict[str, Any]:
        """The report of debye(1), after describe() or run()."""
        with self._handle as job:
            text = _native.report(job)
        if text is None:
            raise InputError("there is no report; run the job first")
        report: dict[str, Any] = json.loads(text)
        return report

    def _open(self, run_file: bytes | None) -> None:
        self._handle = _Handle()
        self._history = History()
        self._asked = ()
        self._atom_counts = ()
        if run_file is not None:
            self._work("read", path=run_file)
            self._history.add_run_file(run_file)

    def _take(self, step: Step) -> None:
        with self._handle as job:
            check(getattr(_native, step.call)(job, *step.arguments))
            if self._has_history:
                self._history.add(step)

    def _assign(self, settings: Iterable[tuple[str, Any]]) -> None:
        for name, value in settings:
            if name == "structure.file" and value is not None and not are_paths(value):
                self.set_structure(value)
            else:
                self._take(setting_step(name, value))

    def _set_atoms(self, batch: Batch) -> None:
        # After a failure the library has no atoms, and the history must agree.
        for given in (NO_ATOMS, batch):
            self._take(Step("atoms", "set_batch", (None, *given)))
            self._atom_counts = atom_counts(given)

    def _text(self, output: Literal["plot", "particle"], phase: str | None) -> str:
        with self._handle as job:
            outcome, text = _native.text(job, output, phase)
        check(outcome)
        return text.decode()

    def _table(self, name: str, frame: int) -> Table | None:
        with self._handle as job:
            columns = _native.table(job, name, frame)
        if columns is None:
            return None
        return {heading: np.frombuffer(column) for heading, column in columns.items()}

    def _work(
        self, task: Task, progress: Progress | None = None, path: bytes = b"", seconds: float = 0
    ) -> None:
        with self._handle as job:
            outcome, notes = _native.work(job, task, progress, path, seconds)
        tell(notes)
        check(outcome)
