"""The objects of pymatgen, MDAnalysis and gemmi give what their files or the formula give."""

import numpy as np
import pytest
from manual import SOURCE
from numpy.testing import assert_allclose, assert_array_equal

import debye

Q = np.linspace(0.5, 6, 12)
FILES = SOURCE / "tests" / "files"
CRYSTAL = {"periodic": {"kind": "crystalline", "cutoff": 15}}
pytestmark = pytest.mark.filterwarnings("ignore:the cutoff", "ignore:::MDAnalysis")


def assert_same(given, reference, **settings):
    wanted = debye.intensity(reference, Q, **settings)
    assert_allclose(debye.intensity(given, Q, **settings), wanted, atol=2e-4 * wanted.max())


def test_pymatgen_brings_its_cell_ions_isotopes_and_shared_sites():
    core = pytest.importorskip("pymatgen.core")
    lattice = core.Lattice.from_parameters(4, 5, 6, 80, 95, 100)
    places = np.array([[0, 0, 0], [0.5, 0.4, 0.3]])
    given = core.Structure(lattice, [{"Fe3+": 0.25, "Ni2+": 0.5}, "O2-"], places)
    given.add_site_property("biso", [0.5, 1])
    wanted = debye.Structure(
        ["Fe3+", "Ni2+", "O2-"],
        places[[0, 0, 1]] @ lattice.matrix,
        lattice.matrix,
        occupancy=[0.25, 0.5, 1],
        biso=[0.5, 0.5, 1],
        sites=[1, 1, 0],
    )
    assert_same(given, wanted, **CRYSTAL)
    assert_same([given, given], [wanted, wanted], particle={"shape": "sphere", "diameter": 9})
    xyz = [[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]]
    assert_same(core.Molecule(["O", "D", "H"], xyz), (["O", "D", "H"], xyz), radiation="neutron")


def test_a_pymatgen_trajectory_gives_its_mean():
    core = pytest.importorskip("pymatgen.core")
    from pymatgen.core.trajectory import Trajectory

    frames = [core.Molecule(["N", "N"], [[0, 0, 0], [0, 0, bond]]) for bond in (1, 2)]
    found = debye.intensity(Trajectory.from_molecules(frames), Q, radiation="unit")
    assert_allclose(found, 2 + np.sinc(Q / np.pi) + np.sinc(2 * Q / np.pi), atol=3e-4)


@pytest.mark.parametrize("path", [SOURCE / "examples/helix.pdb", FILES / "pdb/conformers.pdb"])
@pytest.mark.parametrize("package", ["MDAnalysis", "gemmi"])
@pytest.mark.filterwarnings("ignore:.*biological assembly")
def test_a_protein_has_its_names_residues_conformers_and_b(package, path):
    module = pytest.importorskip(package)
    given = module.read_structure(str(path)) if package == "gemmi" else module.Universe(path).atoms
    for settings in ({}, {"structure__altlocs": "all", "thermal__from_file": True}):
        assert_same(given, path, **settings)
    if path.name == "helix.pdb":
        assert_same(given, path, radiation="neutron")
    if package == "gemmi":
        assert_same([given[0], given], [given, given])


def test_an_mdanalysis_trajectory_has_each_frame_and_its_box():
    mda = pytest.importorskip("MDAnalysis")
    universe = mda.Universe(FILES / "gro/water.gro", in_memory=True)
    rng = np.random.default_rng(1)
    xyz = universe.atoms.positions + rng.normal(0, 0.05, (4, len(universe.atoms), 3))
    lengths = np.array([[9 + frame, 10, 11] for frame in range(4)])
    universe.load_new(xyz, dimensions=np.c_[lengths, np.full((4, 3), 90)])
    universe.trajectory[2]
    labels = [name[0] for name in universe.atoms.names]
    stack = debye.Structure(labels, xyz, [np.diag(edges) for edges in lengths])
    assert debye.intensity(universe, Q, periodic="off").shape == Q.shape
    for frames in ("mean", "each"):
        assert_same(universe, stack, output__frames=frames, **CRYSTAL)
    assert_same(universe.atoms, (labels, xyz[2]), periodic="off")
    chosen = (universe.select_atoms("name O*"), universe.trajectory[1::2])
    is_oxygen = np.array(labels) == "O"
    assert_same(chosen, ("O", xyz[1::2, is_oxygen]), output__frames="each", periodic="off")
    assert universe.trajectory.frame == 2
    with pytest.raises(debye.InputError, match="give .atom_group, frames."):
        debye.intensity(universe.trajectory, Q)


def write_models(path, name, *occupancies_and_b):
    """Two carbons 3.8 A apart, with no column of elements."""
    models = [
        "MODEL\n"
        + "".join(
            f"ATOM  {n:5} {name} ALA A{n:4}    {3.8 * n:8.3f}   0.000   0.000{share:6.2f}{b:6.2f}\n"
            for n in (1, 2)
        )
        + "ENDMDL\n"
        for share, b in occupancies_and_b
    ]
    path.write_text("".join(models))
    return str(path)


def two_carbons(share, b):
    pair = share * np.exp(-b * Q**2 / (8 * np.pi**2)) * np.sinc(3.8 * Q / np.pi)
    return 2 * 6.646**2 * share * (1 + pair)  # Sears, in fm


BARE = {"radiation": "neutron", "structure__hydrogens": "none", "thermal__from_file": True}


def test_mdanalysis_has_each_models_occupancy_and_b_or_the_users(tmp_path):
    mda = pytest.importorskip("MDAnalysis")
    models = [(1, 1), (0.5, 4), (1, 1)]
    universe = mda.Universe(write_models(tmp_path / "models.pdb", " CA ", *models))
    rows = debye.intensity(universe, Q, output__frames="each", **BARE)
    assert_allclose(rows, [two_carbons(*model) for model in models], rtol=2e-3)
    universe.trajectory[1]
    assert_allclose(debye.intensity(universe.atoms, Q, **BARE), two_carbons(0.5, 4), rtol=2e-3)
    universe.trajectory[0]
    universe.atoms.occupancies = 0.25
    assert_allclose(debye.intensity(universe.atoms, Q, **BARE), two_carbons(0.25, 1), rtol=2e-3)
    ends = (universe.atoms, universe.trajectory[::2])
    assert_allclose(debye.intensity(ends, Q, **BARE), two_carbons(0.25, 1), rtol=2e-3)


def test_an_alpha_carbon_that_gemmi_takes_for_calcium_is_carbon(tmp_path):
    gemmi = pytest.importorskip("gemmi")
    given = gemmi.read_structure(write_models(tmp_path / "charmm.pdb", "CA  ", (1, 1)))
    assert_allclose(debye.intensity(given, Q, **BARE), two_carbons(1, 1), rtol=2e-3)


def test_numbered_types_of_mdanalysis_are_no_elements():
    mda = pytest.importorskip("MDAnalysis")
    universe = mda.Universe.empty(2, trajectory=True)
    universe.add_TopologyAttr("types", ["1", "2"])
    universe.add_TopologyAttr("masses", [1, 1])
    universe.atoms.positions = xyz = [[0, 0, 0], [0, 0, 1.5]]
    with pytest.raises(debye.InputError, match="structure.types"):
        debye.intensity(universe, Q)
    found = debye.intensity(universe, Q, structure__types=["Si", "O"])
    assert_array_equal(found, debye.intensity((["Si", "O"], xyz), Q))


def test_a_gemmi_crystal_is_expanded_and_keeps_its_shared_sites():
    gemmi = pytest.importorskip("gemmi")
    crystal = gemmi.SmallStructure()
    crystal.cell, crystal.spacegroup_hm = gemmi.UnitCell(4, 4, 4, 90, 90, 90), "I m -3 m"
    crystal.determine_and_set_spacegroup("1")
    for label, share, x in (("Fe", 0.75, 0), ("Ni", 0.25, 0), ("Fe", 0.75, 0.5)):
        site = gemmi.SmallStructure.Site()
        site.element, site.occ, site.u_iso = gemmi.Element(label), share, 0.01
        site.fract = gemmi.Fractional(x, x, x)
        crystal.add_site(site)
    wanted = debye.Structure(
        ["Fe", "Ni"] * 2,
        np.repeat([0.0, 2.0], 6).reshape(4, 3),
        [4, 4, 4],
        occupancy=[0.75, 0.25] * 2,
        biso=np.full(4, 0.08 * np.pi**2),
        sites=[1, 1, 2, 2],
    )
    assert_same(crystal, wanted, **CRYSTAL)
