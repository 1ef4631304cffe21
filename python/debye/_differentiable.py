"""A curve as a function of arrays at given addresses, with its gradient: all that PyTorch and JAX
need. The arrays may be on a GPU."""

import math
import pickle
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from debye import _native
from debye._batch import member_rows
from debye._errors import InputError, check, tell
from debye._gradient import Variable
from debye._job import Job
from debye._settings import flatten
from debye._structure import Labels, Structure, numbers

Atoms: TypeAlias = Labels | Structure | None
Shape: TypeAlias = tuple[int, ...]
Tensor = TypeVar("Tensor")

_, _BACK_ENDS, _SETTINGS = _native.about()
HAS_CUDA = "CUDA" in _BACK_ENDS
_PATHS = {name for name, _, _, kind, _ in _SETTINGS if kind.startswith("path")}
_VARIABLES: tuple[Variable, ...] = ("positions", "occupancy", "biso")

# Finite differences in double, such as those of gradcheck, would see the default error.
_DOUBLE_TOLERANCE = 1e-9


class Place(NamedTuple):
    """Where the arrays of a call are, in C order and of float32 or float64."""

    is_single: bool
    gpu: int = -1
    stream: int = 0


def variables(positions: Any, occupancy: Any, biso: Any) -> dict[Variable, Any]:
    """Those that are given, once their shapes are found to fit."""
    shape = tuple(positions.shape)
    if len(shape) < 2 or shape[-1] != 3:
        raise InputError(f"the positions must have the shape (n, 3) or (b, n, 3), and have {shape}")
    arrays = zip(_VARIABLES, (positions, occupancy, biso), strict=True)
    given = {name: array for name, array in arrays if array is not None}
    for name, array in [*given.items()][1:]:
        own = tuple(np.shape(array))
        if own not in ((), shape[-2:-1], shape[:-1]):
            raise InputError(f"{name} has the shape {own}, and the positions have {shape}")
    return given


def _overridden(name: str, value: Any) -> Variable | None:
    """The variable that a setting keeps out of the curve, whose gradient would then be wrong."""
    if name == "structure.occupancy":
        return "occupancy" if value == "full" else None
    if name == "species" and isinstance(value, list | tuple):
        return "biso" if any("biso" in entry for entry in value) else None
    if name.startswith("species.") and name.endswith(".biso"):
        return None if value is None else "biso"
    return "biso" if name == "thermal.from_file" and not value else None


def _names_file(name: str, value: Any) -> bool:
    group, key = name.partition(".")[0], name.rpartition(".")[2]
    if name in _PATHS or f"{group}.{key}" in _PATHS:
        return True
    entries = value if isinstance(value, list | tuple) else ()
    return any(
        f"{name}.{key}" in _PATHS for one in entries if isinstance(one, Mapping) for key in one
    )


class _ArrayJob(Job):
    """Its own atoms give the labels. Their positions are never summed."""

    _has_history = False

    def call(self, table: str, place: Place, counts: Shape, addresses: Sequence[int]) -> None:
        with self._handle as job:
            outcome, notes = _native.on_arrays(job, table, *place, *counts, *addresses)
        tell(notes)
        check(outcome)


@lru_cache(maxsize=4)
def _idle_jobs(key: Hashable) -> list[_ArrayJob]:
    """Those of the last few curves, which have their plans and their memory on a GPU."""
    return []


class Curve:
    """Its arrays are the variables, in order. All have the same leading axes, of any number.

    A call has a job to itself, so several threads may use one curve.
    """

    def __init__(
        self,
        table: str,
        atoms: Atoms,
        axis: tuple[str, object],
        names: Sequence[Variable],
        shape: Shape,
        is_double: bool,
        settings: Mapping[str, Any],
    ) -> None:
        points = numbers(axis[1], axis[0])
        self.table, self.names, self.shape = table, tuple(names), points.shape
        self._settings: dict[str, Any] = {
            **({"compute.tolerance": _DOUBLE_TOLERANCE} if is_double else {}),
            **({"thermal.from_file": True} if "biso" in names else {}),
            **dict(flatten(settings)),
            f"{axis[0]}.values": points.ravel().copy(),
        }
        for name, value in self._settings.items():
            if name.startswith(("structure.frames", "structure.file", "output.frames")):
                raise InputError(f"{name} has no meaning here: each structure has its own curve")
            if (unused := _overridden(name, value)) in names:
                raise InputError(f"{unused} is given, and {name} would stand in its place")
        given = atoms if isinstance(atoms, Structure) else Structure(atoms, ())
        absent: dict[str, Any] = dict.fromkeys(names)
        self._atoms = replace(given, **{**absent, "positions": ()})
        self._count = shape[-2]
        # Members with labels or cells of their own are all in the job. Others are copies.
        rows = member_rows(self._atoms)
        if rows and len(shape) < 3:
            raise InputError(f"{[*rows][0]} has a row for each member, and there is one structure")
        self._members = shape[-3:-2] if rows else ()
        self._idle = self._find_idle()
        if not self._idle:
            self._idle.append(self._make_job())

    def results(self, by: Sequence[Variable], shapes: Sequence[Shape]) -> list[Shape]:
        """The shapes of what run() writes, from those of its arrays."""
        if by:
            return [shapes[1 + self.names.index(name)] for name in by]
        return [shapes[0][:-2] + self.shape]

    def run(
        self,
        by: Sequence[Variable],
        place: Place,
        shapes: Sequence[Shape],
        arrays: Sequence[int],
        results: Sequence[int],
    ) -> None:
        """Writes the values; or with `by`, the derivatives for the weights in the first array."""
        rows = arrays[0] if by else results[0]
        given = dict(zip(self.names, arrays[bool(by) :], strict=True))
        wanted = dict(zip(by, results, strict=False))
        members = math.prod(shapes[bool(by)][:-2])
        if members == 0:
            return
        addresses = [rows, *(each.get(name, 0) for each in (given, wanted) for name in _VARIABLES)]
        try:
            job = self._idle.pop()
        except IndexError:
            job = self._make_job()
        counts = members * self._count, members * math.prod(self.shape)
        try:
            job.call(self.table, place, counts, addresses)
        finally:
            self._idle.append(job)

    def _find_idle(self) -> list[_ArrayJob]:
        # A file may have changed since the last call.
        if any(_names_file(*setting) for setting in self._settings.items()):
            return []
        labels = self._atoms.labels
        # A long list is much quicker to hash than to pickle.
        listed = tuple(labels) if isinstance(labels, list | tuple) and not self._members else None
        atoms = self._atoms if listed is None else replace(self._atoms, labels=None)
        rest = self.table, self.names, self._members, self._count, atoms, self._settings
        try:
            return _idle_jobs((listed, pickle.dumps(rest)))
        except (TypeError, AttributeError, pickle.PicklingError):
            return []

    def _make_job(self) -> _ArrayJob:
        side = math.ceil(self._count ** (1 / 3)) + 1
        apart = 3.0 * np.indices((side,) * 3).reshape(3, -1).T[: self._count]
        positions = np.broadcast_to(apart, (*self._members, *apart.shape))
        return _ArrayJob(replace(self._atoms, positions=positions), **self._settings)


class Curves(Generic[Tensor]):
    """The public calls of one framework, from its way to evaluate a table."""

    def __init__(self, evaluate: Callable[..., Tensor]) -> None:
        self._evaluate = evaluate

    def intensity(
        self,
        labels: Atoms,
        positions: Tensor,
        q: Any = None,
        *,
        two_theta: Any = None,
        occupancy: Any = None,
        biso: Any = None,
        **settings: Any,
    ) -> Tensor:
        """I at each q in 1/angstrom, or with a wavelength at each two_theta in degrees."""
        if (q is None) == (two_theta is None):
            raise InputError("give either q or two_theta")
        axis = ("q", q) if two_theta is None else ("two_theta", two_theta)
        return self._evaluate("intensity", labels, axis, (positions, occupancy, biso), settings)

    def structure_factor(
        self,
        labels: Atoms,
        positions: Tensor,
        q: Any,
        *,
        occupancy: Any = None,
        biso: Any = None,
        **settings: Any,
    ) -> Tensor:
        """S at each q in 1/angstrom."""
        arrays = positions, occupancy, biso
        return self._evaluate("structure_factor", labels, ("q", q), arrays, settings)

    def pdf(
        self,
        labels: Atoms,
        positions: Tensor,
        r: Any,
        *,
        occupancy: Any = None,
        biso: Any = None,
        **settings: Any,
    ) -> Tensor:
        """G at each r in angstrom, from q={"min": 0.5, "max": 25} unless another range is set."""
        return self._evaluate("pdf", labels, ("r", r), (positions, occupancy, biso), settings)
