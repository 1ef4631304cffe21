"""The objects of ASE, pymatgen, MDAnalysis and gemmi as structures. None of these is imported."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from debye._errors import InputError
from debye._structure import Structure

# Refinement programs let an occupancy run a little past 1.
_LARGEST_OCCUPANCY = 1.05
# In angstrom: atoms of a crystal that are nearer than this are on one site.
_SAME_SITE = 0.01


def is_a(given: object, package: str, *names: str) -> bool:
    """isinstance, for classes that are known by name."""
    return any(
        kind.__name__ in names and kind.__module__.partition(".")[0] == package
        for kind in type(given).__mro__
    )


def _ion(symbol: str, charge: float | None) -> str:
    """There are scattering factors for whole charges only."""
    if not charge or charge != round(charge):
        return symbol
    return f"{symbol}{abs(round(charge))}{'+' if charge > 0 else '-'}"


def _free_ion(symbol: str, charge: float, residue: str) -> str:
    """A formal charge within a molecule is no free ion."""
    return _ion(symbol, charge if symbol.upper() == residue else 0)


def _cap(occupancy: Any) -> Any:
    shares = np.asarray(occupancy, float)
    return np.where((shares > 1) & (shares <= _LARGEST_OCCUPANCY), 1.0, shares)


def _on_sites(base: Structure, sites: Iterable[Sequence[tuple[str, float]]]) -> Structure:
    """Puts the labels and occupancies of each site at the position that `base` has for it."""
    rows = [
        (index, label, share, index + 1 if len(site) > 1 else 0)
        for index, site in enumerate(sites)
        for label, share in site
    ]
    if not rows:
        raise InputError("the structure has no atoms")
    index, labels, shares, shared = (np.array(column) for column in zip(*rows, strict=True))
    return Structure(
        labels,
        np.asarray(base.positions)[index],
        base.cell,
        base.pbc,
        _cap(shares) if (shares != 1).any() else None,
        None if base.biso is None else np.asarray(base.biso)[index],
        sites=shared if shared.any() else None,
    )


def _with_shared_sites(structure: Structure, atoms: Any) -> Structure:
    """ASE keeps one element of each site of a CIF, and lists them all in atoms.info."""
    sites = atoms.info["occupancy"]
    kinds = atoms.arrays.get("spacegroup_kinds", atoms.arrays.get("tags"))
    if kinds is None or any(str(kind) not in sites for kind in kinds):
        raise InputError(
            "atoms.info has occupancies, and the atoms have no 'spacegroup_kinds' that match them; "
            "pass the path of the CIF itself, or set atoms.arrays['occupancy']"
        )
    return _on_sites(
        structure,
        (
            [(symbol if len(site) > 1 else own, share) for symbol, share in site.items()]
            for kind, own in zip(kinds, atoms.get_chemical_symbols(), strict=True)
            for site in [sites[str(kind)]]
        ),
    )


def _from_ase(atoms: Any) -> Structure:
    arrays, cell = atoms.arrays, np.asarray(atoms.get_cell())
    structure = Structure(
        atoms.get_chemical_symbols(),
        atoms.get_positions(),
        cell if cell.any(axis=1).all() else None,
        atoms.get_pbc(),
        arrays.get("occupancy"),
        arrays.get("biso", arrays.get("bfactor")),
        names=arrays.get("atomtypes"),
        residues=arrays.get("residuenames"),
        residue_numbers=arrays.get("residuenumbers"),
        masses=arrays.get("masses"),
        from_pdb="bfactor" in arrays and "biso" not in arrays,
    )
    sites = atoms.info.get("occupancy", {})
    if "occupancy" not in arrays and any(list(site.values()) != [1] for site in sites.values()):
        return _with_shared_sites(structure, atoms)
    return structure


def _pymatgen_label(species: Any) -> str:
    # The symbol of deuterium is H, and its name D.
    element = getattr(species, "element", species)
    symbol = element.name if is_a(element, "pymatgen", "Element") else species.symbol
    return _ion(symbol, getattr(species, "oxi_state", None))


def _from_pymatgen(given: Any) -> Structure:
    lattice, biso = getattr(given, "lattice", None), given.site_properties.get("biso")
    base = Structure(
        None,
        given.cart_coords,
        None if lattice is None else lattice.matrix,
        True if lattice is None else lattice.pbc,
        biso=None if biso is None else [math.nan if b is None else b for b in biso],
    )
    return _on_sites(
        base,
        ([(_pymatgen_label(one), share) for one, share in site.species.items()] for site in given),
    )


def _frame_columns(step: Any) -> dict[str, Any]:
    """The occupancies and B that a frame has of its own, as each model of a PDB file does."""
    keys = {"occupancies": "occupancy", "tempfactors": "tempfactor"}
    return {name: np.array(step.data[key]) for name, key in keys.items() if key in step.data}


def _from_atom_group(group: Any, first: Mapping[str, Any] | None = None) -> Structure:
    """The topology has the first frame's columns, which the user may have changed. They hold for a
    later frame if its own are those of `first`."""
    step = group.universe.trajectory.ts
    own = _frame_columns(step) if step.frame > 0 else {}

    def column(name: str) -> Any:
        if not hasattr(group, name):
            return None
        differs = name in own and not np.array_equal(own[name], (first or {}).get(name, ()))
        return own[name][group.ix] if differs else getattr(group, name)

    labels, names, masses = column("elements"), column("names"), column("masses")
    if labels is not None and not all(labels):
        labels = None
    if labels is not None and column("formalcharges") is not None:
        labels = list(map(_free_ion, labels, group.formalcharges, group.resnames))
    has_types = labels is None and names is None
    # MDAnalysis guesses masses from names, or sets them all to 1, which would be hydrogen's.
    if masses is not None and (group.universe._topology.masses.is_guessed or (masses == 1).all()):
        masses = None
    chains, occupancy = column("chainIDs"), column("occupancies")
    return Structure(
        column("types") if has_types else labels,
        group.positions,
        step.triclinic_dimensions,
        # The cell of an entry of the PDB is a crystal's, which its atoms do not fill.
        not getattr(group.universe.trajectory, "header", ""),
        None if occupancy is None else _cap(occupancy),
        column("tempfactors"),
        names=names,
        residues=column("resnames"),
        residue_numbers=None if names is None else column("resids"),
        chains=None if names is None else column("segids") if chains is None else chains,
        masses=masses,
        from_pdb=column("tempfactors") is not None,
        conformers=None if names is None else column("altLocs"),
        insertions=column("icodes"),
        labels_are_types=has_types,
    )


def _has_false_calcium(chains: Any) -> bool:
    """With no column of elements, gemmi goes by where a name starts. CHARMM's all start as those of
    two-letter elements do."""
    return any(
        atom.name == "CA" and atom.element.name == "Ca"
        for chain in chains
        for residue in chain
        if residue.het_flag != "H" and not residue.name.startswith("CA")
        for atom in residue
    )


def _from_gemmi_chains(chains: Any) -> Structure:
    rows = [
        (
            _free_ion(atom.element.name, atom.charge, residue.name),
            atom.pos.tolist(),
            atom.occ,
            atom.b_iso,
            atom.name,
            residue.name,
            residue.seqid.num or 0,
            chain.name,
            atom.altloc,
            residue.seqid.icode,
        )
        for chain in chains
        for residue in chain
        for atom in residue
    ]
    if not rows:
        raise InputError("the structure has no atoms")
    labels, xyz, occupancy, biso, names, residues, numbers, chain_names, *letters = zip(
        *rows, strict=True
    )
    return Structure(
        None if set(labels) == {"X"} or ("Ca" in labels and _has_false_calcium(chains)) else labels,
        xyz,
        occupancy=_cap(occupancy),
        biso=biso,
        names=names,
        residues=residues,
        residue_numbers=numbers,
        chains=chain_names,
        from_pdb=True,
        conformers=letters[0],
        insertions=letters[1],
    )


def _gemmi_edges(cell: Any) -> Any:
    return np.array(cell.orth.mat.tolist()).T if cell.is_crystal() else None


def _from_gemmi_structure(given: Any) -> Structure:
    is_box = given.spacegroup_hm in ("", "P 1", "P1") and "_exptl.method" not in given.info
    atoms = _from_gemmi_chains(given[0] if len(given) else [])
    return replace(atoms, cell=_gemmi_edges(given.cell), pbc=is_box)


def _from_gemmi_crystal(given: Any) -> Structure:
    atoms, edges = given.get_all_unit_cell_sites(), _gemmi_edges(given.cell)
    if edges is None or not atoms:
        raise InputError("the gemmi.SmallStructure needs a cell and sites")
    fractions = np.array([atom.fract.tolist() for atom in atoms]) % 1
    labels = np.array([_ion(atom.element.name, atom.charge) for atom in atoms])
    occupancy, site = _cap([atom.occ for atom in atoms]), np.arange(len(atoms))
    is_kept = np.ones(len(atoms), bool)
    for index in range(1, len(atoms)):
        apart = (fractions[:index] - fractions[index] + 0.5) % 1 - 0.5
        near = np.flatnonzero(np.linalg.norm(apart @ edges, axis=1) < _SAME_SITE)
        if len(near):
            site[index] = site[near[0]]
            # Some files list the images of a site as sites too, and gemmi then repeats the atom.
            is_kept[index] = not (
                (labels[near] == labels[index]) & (occupancy[near] == occupancy[index])
            ).any()
    order = np.flatnonzero(is_kept)[np.argsort(site[is_kept], kind="stable")]
    u = np.array(
        [given.cell.calculate_u_eq(a.aniso) if a.aniso.nonzero() else a.u_iso for a in atoms]
    )
    is_shared = np.bincount(site, is_kept)[site] > 1
    return Structure(
        labels[order],
        fractions[site[order]] @ edges,
        edges,
        occupancy=occupancy[order],
        biso=np.where(u > 0, 8 * np.pi**2 * u, np.nan)[order] if (u > 0).any() else None,
        sites=np.where(is_shared, site + 1, 0)[order] if is_shared.any() else None,
    )


def foreign_structure(given: Any) -> Structure | None:
    """None for anything but one structure of those packages."""
    if hasattr(given, "get_chemical_symbols"):
        return _from_ase(given)
    if is_a(given, "pymatgen", "SiteCollection"):
        return _from_pymatgen(given)
    if is_a(given, "MDAnalysis", "AtomGroup"):
        return _from_atom_group(given)
    if is_a(given, "MDAnalysis", "ResidueGroup", "SegmentGroup", "Residue", "Segment"):
        return _from_atom_group(given.atoms)
    if is_a(given, "MDAnalysis", "Universe") and len(given.trajectory) == 1:
        return _from_atom_group(given.atoms)
    if is_a(given, "gemmi", "Structure"):
        return _from_gemmi_structure(given)
    if is_a(given, "gemmi", "Model", "Chain"):
        return _from_gemmi_chains(given if is_a(given, "gemmi", "Model") else [given])
    return _from_gemmi_crystal(given) if is_a(given, "gemmi", "SmallStructure") else None


def _from_trajectory(group: Any, frames: Any) -> Structure | list[Structure]:
    reader = group.universe.trajectory
    if getattr(frames, "trajectory", frames) is not reader:
        raise InputError("the frames and the atoms belong to different Universes")
    before = reader.ts.frame
    try:
        first = _frame_columns(reader[0]) if _frame_columns(reader.ts) else {}
        if first or is_a(group, "MDAnalysis", "UpdatingAtomGroup"):
            return [_from_atom_group(group, first) for _ in frames]
        xyz, cells = np.empty((len(frames), len(group), 3)), []
        for index, step in enumerate(frames):
            xyz[index] = group.positions
            cells.append(step.triclinic_dimensions)
    finally:
        # Reading a frame again would undo what the user has done to its positions.
        if reader.ts.frame != before:
            reader[before]
    has_cell = len(cells) > 0 and all(cell is not None for cell in cells)
    return replace(_from_atom_group(group), positions=xyz, cell=cells if has_cell else None)


def foreign_frames(given: Any) -> Structure | list[Structure] | None:
    """A trajectory, as a stack or a list. None for anything else."""
    if is_a(given, "MDAnalysis", "Universe") and len(given.trajectory) > 1:
        return _from_trajectory(given.atoms, given.trajectory)
    if is_a(given, "pymatgen", "Trajectory"):
        return [_from_pymatgen(frame) for frame in given]
    if (
        isinstance(given, tuple)
        and len(given) == 2
        and is_a(given[1], "MDAnalysis", "ProtoReader", "FrameIteratorBase")
    ):
        group = given[0] if is_a(given[0], "MDAnalysis", "AtomGroup") else given[0].atoms
        return _from_trajectory(group, given[1])
    if is_a(given, "MDAnalysis", "ProtoReader", "FrameIteratorBase"):
        raise InputError("frames do not say what their atoms are; give (atom_group, frames)")
    return None
