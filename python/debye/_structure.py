"""Atoms in memory, and the checks that make arrays fit for the library."""

import itertools
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from debye._errors import InputError

Array: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = Sequence[str] | NDArray[Any]
Labels: TypeAlias = str | Sequence[int] | Texts


@dataclass(frozen=True, eq=False)
class Structure:
    """Atoms in memory. Lengths are in angstrom.

    labels: one for each atom, as in an XYZ file ("Au", "O2-", "D", 79); one string for all; or
        None for points with f = 1.
    positions: of shape (atoms, 3), or (members, atoms, 3) for a batch. The cell, the labels, the
        occupancies and B may then have a row for each member too.
    cell: its three edges as rows, or the three lengths of a rectangular one.
    pbc: whether the atoms repeat, along all edges or along each.
    occupancy, biso: one for each atom. B is used unless thermal.biso is set.
    names, residues, residue_numbers, chains: one for each atom, as in a PDB file. With them
        hydrogens can be added, and atoms with no labels get their elements.
    masses: in daltons; 2.014 is deuterium.
    sites: consecutive atoms with the same number above 0 are alternatives on one site.
    from_pdb: occupancy 0 marks a placed atom, and B needs thermal={"from_file": True}.
    conformers, insertions: a PDB file's altLoc and insertion code: one letter, or "" for none.
    labels_are_types: a label of digits is a type, as in LAMMPS, not an atomic number.
    """

    labels: Labels | None
    positions: ArrayLike
    cell: ArrayLike | None = None
    pbc: bool | Sequence[bool] = True
    occupancy: ArrayLike | None = None
    biso: ArrayLike | None = None
    names: Texts | None = None
    residues: Texts | None = None
    residue_numbers: ArrayLike | None = None
    chains: Texts | None = None
    masses: ArrayLike | None = None
    sites: ArrayLike | None = None
    from_pdb: bool = False
    conformers: Texts | None = None
    insertions: Texts | None = None
    labels_are_types: bool = False


@lru_cache(1024)
def _has_shape(found: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    return len(found) == len(wanted) and all(
        one in (-1, length) for one, length in zip(wanted, found, strict=True)
    )


def numbers(values: object, name: str, shape: tuple[int, ...] | None = None) -> Array:
    """As doubles in C order. In `shape`, -1 is any length."""
    try:
        given = np.asarray(values)
    except ValueError as cause:
        raise InputError(f"{name} must be an array of numbers: {cause}") from None
    if given.dtype.kind not in "fiu":
        raise InputError(f"{name} must be real numbers, and is of type {given.dtype}")
    if shape is not None and not _has_shape(given.shape, shape):
        wanted = str(shape).replace("-1", "n")
        raise InputError(f"{name} must have the shape {wanted}, and has {given.shape}")
    # A batch comes here for each of its members, which are usually fit as they are.
    if given is values and given.dtype == np.float64 and given.flags.carray:
        return given
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; leave them out or fill them")
    return np.require(given, np.float64, ("C", "A"))


def dimensions(values: object) -> int:
    """As numpy.ndim, by the first entries alone, so that a ragged list has one too."""
    if isinstance(values, list | tuple) and values:
        return 1 + dimensions(values[0])
    return 0 if isinstance(values, str) else int(np.ndim(values))  # type: ignore[arg-type]


def cell_edges(cell: ArrayLike | None, members: int | None = None) -> Array | None:
    """With `members`, a cell for each of them."""
    if cell is None:
        return None
    edges = numbers(cell, "the cell")
    if members is not None and edges.ndim == 3:
        return numbers(edges, "the cells", (members, 3, 3))
    edges = numbers(np.diag(edges) if edges.shape == (3,) else edges, "the cell", (3, 3))
    return edges if members is None else np.tile(edges, (members, 1, 1))


def _check_count(values: Any, name: str, count: int) -> list[Any]:
    if isinstance(values, list | tuple) and dimensions(values) == 1:
        shape: tuple[int, ...] = (len(values),)
    else:
        values = np.asarray(values)
        shape, values = values.shape, values.tolist()
    if shape != (count,):
        raise InputError(f"there are {count} positions, and {name} have the shape {shape}")
    return list(values)


def _encode(text: object) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode()


def _number_types(labels: Labels, count: int) -> tuple[tuple[bytes, ...], NDArray[np.intc]]:
    if isinstance(labels, str):
        # "CO" would be taken for cobalt, and "H2O" for hydrogen.
        if sum(letter.isupper() for letter in labels) > 1:
            raise InputError(f"{labels!r} looks like a formula; give a list of each atom's label")
        return (labels.encode(),), np.zeros(count, np.intc)
    given = _check_count(labels, "the labels", count)
    # One pass numbers the labels as they come. The first is repeated, so that this gives a tuple.
    types: defaultdict[object, int] = defaultdict(itertools.count().__next__)
    found = itemgetter(given[0], *given)(types)
    # NumPy reads bytes several times as quickly as it reads a tuple.
    indices = np.frombuffer(bytes(found), np.uint8) if len(types) <= 256 else np.array(found)
    return tuple(map(_encode, types)), indices[1:].astype(np.intc)


def _texts(values: Texts | None, name: str, count: int) -> tuple[bytes, ...]:
    return () if values is None else tuple(map(_encode, _check_count(values, name, count)))


def _letters(values: Texts | None, name: str, count: int) -> bytes | None:
    if values is None:
        return None
    letters = [text or b" " for text in _texts(values, name, count)]
    if any(len(letter) > 1 for letter in letters):
        raise InputError(f"{name} must each be one letter, or empty")
    return b"".join(letters) or None


def _reals(values: ArrayLike | None, name: str, count: int) -> Array | None:
    return None if values is None else numbers(values, name, (count,))


def _whole_numbers(values: ArrayLike | None, name: str, count: int) -> NDArray[np.intc] | None:
    given = _reals(values, name, count)
    if given is None:
        return None
    if not ((given == np.round(given)) & (np.abs(given) < 2**31)).all():
        raise InputError(f"{name} must be whole numbers")
    return given.astype(np.intc)


def pack(atoms: Structure, xyz: Array, cell: Array | None) -> tuple[object, ...]:
    """A member for _native.set_batch, with positions and a cell that have been checked."""
    count = xyz.shape[-2]
    if count == 0:
        raise InputError("the structure has no atoms")
    labels, types = ((), None) if atoms.labels is None else _number_types(atoms.labels, count)
    repeats = [atoms.pbc] * 3 if isinstance(atoms.pbc, bool) else np.full(3, atoms.pbc, bool)
    return (
        count,
        xyz,
        types,
        _reals(atoms.occupancy, "occupancy", count),
        _reals(atoms.biso, "biso", count),
        cell,
        _whole_numbers(atoms.residue_numbers, "residue_numbers", count),
        _reals(atoms.masses, "masses", count),
        _whole_numbers(atoms.sites, "sites", count),
        _letters(atoms.conformers, "the conformers", count),
        _letters(atoms.insertions, "the insertions", count),
        labels,
        _texts(atoms.names, "the names", count),
        _texts(atoms.residues, "the residues", count),
        _texts(atoms.chains, "the chains", count),
        *repeats,
        atoms.from_pdb,
        atoms.labels_are_types,
    )
