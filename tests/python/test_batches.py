"""Batches, refinements of several phases and data sets, and what a job hands out."""

import copy
import pickle
import re
from pathlib import Path

import ase
import ase.build
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_package import exact

import debye

Q = np.linspace(1, 9, 81)
RNG = np.random.default_rng(3)
STACK = RNG.uniform(0, 9, (140, 12, 3))
LABELS = ["C", "O"] * 6
LENGTHS = np.array([6.646, 5.803] * 6)  # Sears, in fm


def within_tolerance(found, xyz, f):
    wanted = exact(xyz, f, Q)
    assert (abs(found - wanted) <= 1e-4 * np.maximum(wanted, f @ f)).all()


@pytest.mark.parametrize("kinds", [1, 2, 256, 257])
def test_each_atom_keeps_its_label_however_many_kinds_there_are(kinds):
    xyz, f = np.random.default_rng(kinds).uniform(0, 30, (kinds, 3)), 1.0 + np.arange(kinds)
    species = [{"name": f"s{n}", "f": f[n]} for n in range(kinds)]
    within_tolerance(
        debye.intensity(([one["name"] for one in species], xyz), Q, species=species), xyz, f
    )


def test_an_iterator_may_yield_one_object_that_it_changes():
    def one_array():
        xyz = np.empty_like(STACK[0])
        for member in STACK[:3]:
            xyz[:] = member
            yield LABELS, xyz

    atoms = ase.Atoms(LABELS, STACK[0])
    one_object = (atoms.set_positions(member) or atoms for member in STACK[:3])
    for members in (one_array(), one_object):
        rows = debye.intensity(members, Q, radiation="neutron")
        for row, xyz in zip(rows, STACK[:3], strict=True):
            within_tolerance(row, xyz, LENGTHS)


def dimer(bond):
    return np.array([[0, 0, 0], [0, 0, bond]], float)


def dimers(*amounts_and_bonds):
    return sum(amount * (2 + 2 * np.sinc(Q * bond / np.pi)) for amount, bond in amounts_and_bonds)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (LABELS, STACK),
        lambda: (LABELS, list(STACK)),
        lambda: (np.tile(LABELS, (len(STACK), 1)), STACK),
        lambda: debye.Structure(LABELS, STACK, cell=[50, 50, 50]),
        lambda: [ase.Atoms(LABELS, xyz) for xyz in STACK],
        lambda: tuple((LABELS, xyz) for xyz in STACK),
        lambda: ((LABELS, xyz) for xyz in STACK),
    ],
)
def test_a_batch_has_a_row_for_each_member(make):
    found = debye.intensity(make(), Q, radiation="neutron")
    assert found.shape == (len(STACK), len(Q))
    for index in (0, 1, 127, 128, -1):
        within_tolerance(found[index], STACK[index], LENGTHS)


def test_members_may_differ_and_each_curve_is_that_of_a_call():
    members = [("Au", STACK[0, :1]), (LABELS, STACK[1]), ase.Atoms("Si5", STACK[2, :5])]
    r = np.linspace(0.5, 8, 16)
    for call in (debye.intensity, debye.structure_factor, debye.pdf, debye.distances):
        alone = [call(member, r, compute__tolerance=1e-8) for member in members]
        assert_allclose(call(members, r, compute__tolerance=1e-8), alone, rtol=1e-6, atol=1e-6)
    for pair in (tuple(members[:2]), (members[2], members[2]), (STACK[0], STACK[1])):
        assert debye.intensity(pair, Q).shape == (2, len(Q))
    assert debye.intensity(STACK[:1], Q[:6].reshape(2, 3)).shape == (1, 2, 3)


def test_a_batch_gives_its_mean_or_a_mixture_on_request():
    pair = np.array([dimer(1.5), dimer(3)])
    mean = debye.intensity(pair, Q, output__frames="mean")
    assert_allclose(mean, dimers((0.5, 1.5), (0.5, 3)), atol=3e-4)
    mixed = debye.intensity(pair, Q, structure__weights=[3, 1])
    assert_allclose(mixed, dimers((0.75, 1.5), (0.25, 3)), atol=3e-4)


@pytest.mark.filterwarnings("ignore:the cutoff")
def test_each_member_has_its_own_cell_and_occupancies():
    cells, shares = np.array([3 * np.eye(3), 4 * np.eye(3)]), np.array([[1], [0.5]])
    box = {"kind": "crystalline", "cutoff": 9}
    found = debye.intensity(
        debye.Structure("Au", np.zeros((2, 1, 3)), cells, occupancy=shares), Q, periodic=box
    )
    for row, cell, share in zip(found, cells, shares, strict=True):
        alone = debye.Structure("Au", np.zeros((1, 3)), cell, occupancy=share)
        assert_allclose(row, debye.intensity(alone, Q, periodic=box), rtol=1e-3, atol=1)


def test_a_job_moves_a_batch_and_writes_it_for_numpy():
    job = debye.Job((LABELS, STACK), q=Q, radiation="neutron", output__intensity="rows.npy")
    job.move(1.1 * STACK)
    job.run("structure_factor")
    job.write()
    within_tolerance(job.rows()[77], 1.1 * STACK[77], LENGTHS)
    assert_array_equal(np.load("rows.npy")[:, :, 1], job.rows())
    assert_allclose(job.rows("structure_factor", "F"), Q * (job.rows("structure_factor") - 1))
    assert 0 < job.report()["error_estimate"] <= 1e-4 and job.validate() <= 1e-4
    job.set_structure([STACK[0], STACK[1, :5]])
    with pytest.raises(debye.InputError, match="member 0 has 12 atoms, and is given 5"):
        job.move([STACK[0, :5], STACK[1]])


def spoilt(index):
    xyz = STACK.copy()
    xyz[index, 4, 1] = np.nan
    return xyz


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((LABELS, spoilt(133)), "member 133, atom 4: y is nan"),
        ([(LABELS, xyz) for xyz in spoilt(2)], "member 2, atom 4: y is nan"),
        ([STACK[0], STACK[1, :, :2]], "member 1: the positions must have the shape (n, 3)"),
        ((LABELS, [STACK[0], STACK[1], STACK[2, :5]]), "member 2: there are 5 positions"),
        ([STACK[0], STACK[1, :0]], "member 1: the structure has no atoms"),
        ([(LABELS, STACK[0]), (["Xx"], STACK[1, :1])], "member 1:0:"),
        ([ase.Atoms("Au"), ase.build.bulk("Au")], "member 1: the atoms fill their periodic cell"),
        (STACK[:, :, :2], "shape (n, n, 3), and has (140, 12, 2)"),
        (STACK[:0], "no members"),
        ([], "no members"),
    ],
)
def test_a_fault_names_its_member(batch, message):
    with pytest.raises(debye.InputError, match=re.escape(message)):
        debye.intensity(batch, Q)


def test_paths_and_atoms_are_not_mixed():
    with pytest.raises(TypeError, match="member 1: .* this is a str"):
        debye.intensity([STACK[0], "a.xyz"], Q)


def test_a_batch_is_screened():
    found = debye.fit([dimer(1.5), dimer(2.3), dimer(3.1)], (Q, dimers((3, 2.3))))
    assert found.best == 1 and found.screening["frame"].tolist() == [0, 1, 2]
    assert found.parameters["scale"].value == pytest.approx(3, 1e-3)


def test_phases_take_paths_or_atoms_and_every_form_of_a_setting():
    Path("b.xyz").write_text("2\n\nO 0 0 0\nO 2.3 0 0\n")
    first = {"fraction": 0.25, "structure": ("C", dimer(1.5)), "species": [{"name": "C", "f": 2}]}
    second = {"structure": {"file": "b.xyz"}, "species__O__f": 5}
    wanted = dimers((0.25 * 4 / 2, 1.5), (0.75 * 25 / 2, 2.3))
    for phases in ([{"name": "a", **first}, {"name": "b", **second}], {"a": first, "b": second}):
        assert_allclose(debye.intensity(None, Q, phases=phases), wanted, rtol=3e-4)
    job = debye.Job(phases={"a": first, "b": second}, q=Q)
    job.set(phases=[{"name": "a"}])
    with pytest.raises(debye.InputError, match="phase 'a': there is no structure"):
        job.run()


def test_a_fit_gives_the_fractions_of_its_phases():
    phases = [
        {"name": "a", "structure": ase.Atoms("C2", dimer(1.5))},
        {"name": "b", "structure": ("O", dimer(2.3))},
    ]
    data = (Q, dimers((3, 1.5), (1, 2.3)), np.full(Q.shape, 0.01))
    found = debye.fit(
        data=data, free=["scale", "phases.*.fraction"], phases=phases, radiation="unit"
    )
    assert found.fractions["a"].value == pytest.approx(0.75, abs=1e-3)
    assert found.fractions["b"].sigma == found.parameters["phases.b.fraction"].sigma > 0
    carbon, oxygen = 0.75 * 12.011, 0.25 * 15.999
    assert found.mass_fractions["a"].value == pytest.approx(carbon / (carbon + oxygen), abs=1e-3)


def test_data_sets_and_blanks_are_arrays_or_files():
    blank, sigma = 3 + np.cos(0.7 * Q), np.full(Q.shape, 0.01)
    np.savetxt("n.dat", np.c_[Q, dimers((5, 1.53)), sigma][:60])
    x = {"data": (Q, dimers((2, 1.53)) + 0.7 * blank, sigma), "fit": {"blank": (Q, blank)}}
    datasets = [
        {"name": "x", **x},
        {"name": "n", "fit__data": "n.dat", "weight": 2, "output": {"fit": "n.fit"}},
    ]
    free = ["scale", "expansion", "datasets.x.blank"]
    found = debye.fit(dimer(1.5), free=free, datasets=datasets)
    values = {name: one.value for name, one in found.parameters.items()}
    wanted = {"datasets.x.scale": 2, "datasets.n.scale": 5, "datasets.x.blank": 0.7}
    assert values == pytest.approx(wanted | {"expansion": 0.02}, abs=1e-3)
    assert_allclose(found.datasets["x"].model, x["data"][1], rtol=1e-3)
    assert_allclose(np.loadtxt("n.fit")[:, 3], found.datasets["n"].model, rtol=1e-10)
    assert len(found.datasets["n"].x) == 60 and found.datasets["n"].rw < 1e-3


def test_data_sets_with_no_data_each_have_their_tables():
    datasets = {"u": {"radiation": "unit", "q": Q}, "n": {"radiation": "neutron", "q": Q[:5]}}
    job = debye.Job(("C", dimer(1.5)), datasets=datasets)
    job.run()
    assert_allclose(job.table("datasets.u.intensity")["I"], dimers((1, 1.5)), atol=3e-4)
    assert_allclose(job.table("datasets.n.intensity")["I"], dimers((6.646**2, 1.5))[:5], rtol=3e-4)
    with pytest.raises(debye.InputError, match="its own table"):
        debye.intensity(dimer(1.5), Q, datasets=datasets)


def test_weights_states_and_the_refined_run_file():
    states = np.array([dimer(bond) for bond in (1.5, 2.3, 3.1, 4.2)])
    data = (Q, dimers((1.2, 1.5), (2.7, 3.1), (0.1, 4.2)), np.full(Q.shape, 0.01))
    found = debye.fit(states, data, ["scale", "weights"], output__refined="refined.cfg")
    assert [one.value for one in found.weights] == pytest.approx([0.3, 0, 0.675, 0.025], abs=1e-3)
    again = debye.Job(states, "refined.cfg", fit__data=data).fit()
    assert not again.parameters
    assert_allclose(again.model, found.model, rtol=3e-4)
    fewer = debye.fit(states, data, ["scale", "weights"], fit={"states": 2})
    assert [one.value > 0 for one in fewer.weights] == [True, False, True, False]


def test_constraints_and_several_blanks():
    blanks = [(Q, 3 + np.cos(0.7 * Q)), (Q, np.exp(-Q))]
    data = (Q, dimers((2, 1.53)) + 0.5 * blanks[0][1] + 2 * blanks[1][1])
    tie = {"name": "thermal.biso", "equals": "expansion", "times": 1e-3, "plus": None}
    found = debye.fit(
        dimer(1.5),
        data,
        ["scale", "expansion", "blank"],
        fit={"blank": blanks, "constraints": [tie]},
    )
    assert found.parameters["blank.2"].value == pytest.approx(2, 1e-2)
    assert found.parameters["thermal.biso"].value == pytest.approx(2e-5, 1e-2)
    bound = {"expansion": {"max": 0.01}}
    with pytest.warns(debye.InputWarning, match="at its bound"):
        found = debye.fit(dimer(1.5), (Q, dimers((1, 1.53))), ["expansion"], fit__constraints=bound)
    assert found.parameters["expansion"].value == 0.01 and found.parameters["expansion"].at_bound


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"phases": [{"structure": dimer(1)}]}, "needs a name"),
        ({"phases": [{"name": "a"}, {"name": "a"}]}, "two entries for 'a'"),
        ({"phases": {"a": {"structure": spoilt(0)[0]}}}, "phase 'a': atoms:4: y is nan"),
        ({"phases": {"a": {"radiation": "unit"}}}, "does not belong to a phase"),
        ({"datasets": {"x": {"data": (Q, Q[1:])}}}, "y of datasets.x.fit.data must have the shape"),
        ({"datasets": {"x": {"data": (Q, Q * np.inf)}}}, "datasets.x.fit.data:0: y is inf"),
        ({"fit": {"data": (Q, Q), "blank": [(Q, Q), "a.dat"]}}, "a list has one kind"),
        ({}, "nothing to fit"),
    ],
)
def test_bad_phases_and_data_sets_are_named(settings, message):
    with pytest.raises(debye.InputError, match=re.escape(message)):
        debye.fit(dimer(1.5), **settings)


def test_a_fit_is_short_to_print_shows_its_plot_and_can_be_pickled():
    found = debye.fit(dimer(1.5), (Q, dimers((3, 1.53))), ["scale", "expansion"])
    found = pickle.loads(pickle.dumps(found))
    assert re.fullmatch(r"<Fit: rw=\S+ chi2=\S+ .*expansion=0\.0[12].*>", repr(found))
    assert len(repr(found)) < 120
    debye.fit(dimer(1.5), (Q, found.data), ["scale", "expansion"], output__plot="written.svg")
    found.plot().save("saved.svg")
    assert Path("written.svg").read_bytes() == Path("saved.svg").read_bytes()
    assert "<svg" in found._repr_svg_()


def test_a_particle_comes_as_arrays_that_give_its_pattern():
    alloy = debye.Structure(
        ["Fe3+", "Ni"], np.zeros((2, 3)), [3, 3, 3], occupancy=[0.7, 0.3], biso=[1, 2], sites=[1, 1]
    )
    settings = {"particle": {"shape": "sphere", "diameter": 6.5}, "expansion": 0.01}
    atoms = debye.particle(alloy, **settings)
    assert sorted(atoms.labels) == ["Fe3+"] * 7 + ["Ni"] * 7
    assert np.linalg.norm(atoms.positions, axis=1).max() == pytest.approx(3.03)
    assert_allclose(debye.intensity(atoms, Q), debye.intensity(alloy, Q, **settings), rtol=3e-4)
    job = debye.Job(phases={"a": {"structure": dimer(1)}, "b": {"structure": alloy, **settings}})
    job.run()
    assert_array_equal(job.particle("b").positions, atoms.positions)
    with pytest.raises(debye.InputError, match="no single particle"):
        job.particle()


def test_a_pickled_job_has_all_that_it_was_given():
    Path("run.cfg").write_text('radiation = "neutron"; thermal = { biso = 3; };')
    xyz = STACK[:3].copy()
    job = debye.Job(debye.Structure(LABELS, xyz, [40, 40, 40]), "run.cfg", q=Q, expansion=0.1)
    job.move(2 * xyz, [50, 50, 50])
    job.move(xyz)
    job.set(thermal__biso=0)
    size = len(pickle.dumps(job))
    for value in (*np.linspace(0, 0.1, 50), None):
        job.set(expansion=value)
    assert len(pickle.dumps(job)) < size + 300
    xyz[:] = 0
    job.run()
    for other in (pickle.loads(pickle.dumps(job)), copy.deepcopy(job)):
        other.run()
        assert_array_equal(other.rows(), job.rows())
    within_tolerance(other.rows()[2], STACK[2], LENGTHS)
    Path("run.cfg").write_text("")
    with pytest.raises(debye.InputError, match="has changed"):
        copy.copy(job)


def test_a_pickled_job_fits_its_phases_and_data():
    job = debye.Job(phases=[{"name": "a", "structure": dimer(1.5)}], fit__free=["scale"])
    job.set_data((Q, dimers((3, 1.5))))
    found = pickle.loads(pickle.dumps(job)).fit()
    assert found.parameters["scale"].value == pytest.approx(6, 1e-3)
