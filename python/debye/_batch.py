"""Turns whatever stands for one structure or several into what the library takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from debye._errors import InputError
from debye._foreign import foreign_frames, foreign_structure
from debye._structure import (
    Array,
    Labels,
    Path,
    Structure,
    cell_edges,
    dimensions,
    numbers,
    pack,
)


class AseAtoms(Protocol):
    def get_chemical_symbols(self) -> Any: ...


class PymatgenObject(Protocol):
    @property
    def site_properties(self) -> Any: ...


class MDAnalysisObject(Protocol):
    @property
    def universe(self) -> Any: ...


class GemmiObject(Protocol):
    def count_atom_sites(self) -> Any: ...


class GemmiStructure(Protocol):
    @property
    def spacegroup_hm(self) -> Any: ...


Foreign: TypeAlias = AseAtoms | PymatgenObject | MDAnalysisObject | GemmiObject | GemmiStructure
InMemory: TypeAlias = (
    Structure | Foreign | tuple[Labels, ArrayLike] | tuple[MDAnalysisObject, Any] | NDArray[Any]
)
StructureLike: TypeAlias = (
    Path | Sequence[Path] | InMemory | Sequence[InMemory] | Iterator[InMemory]
)


class Batch(NamedTuple):
    """The arguments of _native.set_batch, as in a debye_batch."""

    size: int
    members: tuple[tuple[object, ...], ...]
    cells: Array | None = None
    are_frames: bool = False


NO_ATOMS = Batch(0, ())


def _as_structure(given: Any) -> Structure | None:
    if isinstance(given, Structure):
        return given
    if isinstance(given, np.ndarray) and given.dtype.kind != "O":
        return Structure(None, given)
    if isinstance(given, tuple) and len(given) == 2 and _are_labels(given[0]):
        return Structure(*given)
    return None if isinstance(given, list | tuple) else foreign_structure(given)


def _are_labels(given: Any) -> bool:
    """Tells (labels, positions) from a tuple of two structures."""
    if isinstance(given, np.ndarray):
        return given.dtype.kind != "f" or given.ndim < 2
    if isinstance(given, tuple) and len(given) == 2 and dimensions(given[1]) == 2:
        return False
    if isinstance(given, str | list | tuple | None):
        return True
    return not isinstance(given, Structure) and foreign_structure(given) is None


def _refuse(given: object, where: str = "") -> TypeError:
    return TypeError(
        f"{where}a structure is a path, (symbols, positions), an array of points, a "
        "debye.Structure, or one of ASE, pymatgen, MDAnalysis or gemmi, and a list has only paths "
        f"or none; this is a {type(given).__name__}"
    )


def _pack_one(atoms: Structure) -> tuple[object, ...]:
    return pack(atoms, numbers(atoms.positions, "the positions", (-1, 3)), cell_edges(atoms.cell))


def _pack_list(members: Iterable[Any], are_frames: bool) -> Batch:
    packed, is_lazy = [], isinstance(members, Iterator)
    for index, given in enumerate(members):
        where = f"{'frame' if are_frames else 'member'} {index}: "
        try:
            atoms = _as_structure(given)
            if atoms is None and foreign_frames(given) is not None:
                raise InputError("a trajectory cannot be a member of a list; give it by itself")
            if atoms is None:
                raise _refuse(given, where)
            member = _pack_one(atoms)
            # An iterator may change this member's arrays as it makes the next.
            if is_lazy:
                member = tuple(
                    np.array(one) if isinstance(one, np.ndarray) else one for one in member
                )
            packed.append(member)
        except InputError as cause:
            raise InputError(f"{where}{cause}") from None
    if not packed:
        raise InputError("the batch has no members")
    return Batch(len(packed), tuple(packed), None, are_frames)


def _unstack(atoms: Structure, rows: dict[str, Any]) -> list[Structure]:
    count = len(rows["positions"])
    for name, column in rows.items():
        if len(column) != count:
            raise InputError(f"there are {count} members, and {name} has {len(column)} rows")
    return [replace(atoms, **{name: rows[name][i] for name in rows}) for i in range(count)]


def member_rows(atoms: Structure) -> dict[str, Any]:
    """The fields that have a row for each member."""
    depths = {"positions": 3, "cell": 3, "labels": 2, "occupancy": 2, "biso": 2}
    return {
        name: column
        for name, depth in depths.items()
        if dimensions(column := getattr(atoms, name)) == depth
    }


def _pack_stack(atoms: Structure, are_frames: bool) -> Batch:
    rows = member_rows(atoms)
    # Members that differ in more than their positions and cells are packed one by one.
    if rows.keys() - {"positions", "cell"} or isinstance(atoms.positions, list | tuple):
        return _pack_list(_unstack(atoms, rows), are_frames)
    xyz = numbers(atoms.positions, "the positions of the members", (-1, -1, 3))
    if len(xyz) == 0:
        raise InputError("the batch has no members")
    return Batch(len(xyz), (pack(atoms, xyz, None),), cell_edges(atoms.cell, len(xyz)), are_frames)


def as_batch(given: Any) -> Batch:
    frames = foreign_frames(given)
    atoms = _as_structure(given if frames is None else frames)
    if atoms is not None and dimensions(atoms.positions) == 3:
        return _pack_stack(atoms, frames is not None)
    if atoms is not None:
        return Batch(1, (_pack_one(atoms),), None, True)
    if frames is None and not isinstance(given, list | tuple | Iterator | np.ndarray):
        raise _refuse(given)
    return _pack_list(frames if isinstance(frames, list) else given, frames is not None)


def as_positions(positions: Any) -> tuple[Array, tuple[int, ...] | None]:
    """Those of all members in one array, and how many atoms each has if that is shown."""
    if dimensions(positions) != 3:
        return numbers(positions, "the positions", (-1, 3)), None
    if not isinstance(positions, list | tuple):
        xyz = numbers(positions, "the positions of the members", (-1, -1, 3))
        return xyz.reshape(-1, 3), (xyz.shape[1],) * len(xyz)
    each = [numbers(xyz, f"member {i}: the positions", (-1, 3)) for i, xyz in enumerate(positions)]
    return np.concatenate(each), tuple(map(len, each))


def atom_counts(batch: Batch) -> tuple[Any, ...]:
    counts = tuple(member[0] for member in batch.members)
    return counts * batch.size if len(counts) == 1 else counts
