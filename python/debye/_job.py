"""A job: settings and a structure that can be changed and run again."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from debye import _native
from debye._errors import InputError, check, tell
from debye._settings import assign, flatten, is_list_of, is_text
from debye._structure import (
    Array,
    Path,
    StructureLike,
    cell_edges,
    give_atoms,
    numbers,
    take_atoms_away,
)

if TYPE_CHECKING:
    from debye._native import Task

Table: TypeAlias = dict[str, Array]
Data: TypeAlias = Path | tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]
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

    The settings are those of debye.cfg(5), and stand over any run file's. q.max is written
    q={"max": 12} or q__max=12, and None restores a default.
    """

    def __init__(
        self, structure: StructureLike | None = None, run_file: Path | None = None, **settings: Any
    ) -> None:
        self._handle = _Handle()
        self._asked: Sequence[str] = ()
        if run_file is not None:
            self._work("read", path=os.fsencode(run_file))
        if structure is not None:
            self.set_structure(structure)
        self.set(**settings)

    def set(self, **settings: Any) -> None:
        """Change settings, and keep the others."""
        with self._handle as job:
            for name, value in flatten(settings):
                assign(job, name, value)

    def set_structure(self, structure: StructureLike) -> None:
        """Replace the structure. Atoms in memory are copied, and a file is read by each run."""
        with self._handle as job:
            if is_text(structure) or is_list_of(structure, str | os.PathLike):
                assign(job, "structure.file", structure)
                take_atoms_away(job)
            else:
                give_atoms(job, structure)

    def move(self, positions: ArrayLike, cell: ArrayLike | None = None) -> None:
        """Give the atoms in memory new positions, and if it is given a new cell."""
        xyz = numbers(positions, "the positions", (-1, 3))
        with self._handle as job:
            check(_native.move_atoms(job, xyz, cell_edges(cell)))

    def set_data(self, data: Data) -> None:
        """Make a run fit a measured curve: a path, (x, y) or (x, y, sigma)."""
        with self._handle as job:
            if isinstance(data, str | os.PathLike):
                assign(job, "fit.data", data)
                check(_native.set_data(job, None, None, None))
                return
            if len(data) not in (2, 3):
                raise InputError("the data must be a path, (x, y) or (x, y, sigma)")
            x = numbers(data[0], "x", (-1,))
            if len(x) == 0:
                raise InputError("the data have no points")
            sigma = numbers(data[2], "sigma", x.shape) if len(data) == 3 else None
            check(_native.set_data(job, x, numbers(data[1], "y", x.shape), sigma))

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

    def validate(self, seconds: float = 30) -> float:
        """Check the last run against the reference sum, and return the error found."""
        self._work("validate", seconds=seconds)
        return float(self.report()["validation"]["error"])

    def write(self) -> None:
        """Write the files that the output settings name."""
        self._work("write")

    def table(self, name: str = "intensity") -> Table:
        """The columns of a table of the last run, by name. Of several frames it is the mean."""
        table = self._table(name, -1)
        if table is None:
            raise InputError(f"there is no table {name!r}; run the job and ask for it first")
        return table

    def frames(self, name: str = "intensity") -> list[Table]:
        """With output={"frames": "each"}, that table for each frame or file."""
        tables: list[Table] = []
        while (table := self._table(name, len(tables))) is not None:
            tables.append(table)
        return tables

    def report(self) -> dict[str, Any]:
        """The report of debye(1), after describe() or run()."""
        with self._handle as job:
            text = _native.report(job)
        if text is None:
            raise InputError("there is no report; run the job first")
        report: dict[str, Any] = json.loads(text)
        return report

    def _table(self, name: str, frame: int) -> Table | None:
        with self._handle as job:
            columns = _native.table(job, name, frame)
        if columns is None:
            return None
        return {heading: np.frombuffer(column) for heading, column in columns.items()}

    def _work(
        self, task: "Task", progress: Progress | None = None, path: bytes = b"", seconds: float = 0
    ) -> None:
        with self._handle as job:
            outcome, notes = _native.work(job, task, progress, path, seconds)
        tell(notes)
        check(outcome)
