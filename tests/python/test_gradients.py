"""Job.gradient, and the curve that debye.torch and debye.jax are made of, against a formula."""

import numpy as np
import pytest
from gradients import LABELS, UNIT, WEIGHTS, XYZ, Q, exact

import debye
from debye._differentiable import Curve, Place

BY = ("positions", "occupancy", "biso")


def test_one_structure_by_each_variable():
    occupancy, biso = np.linspace(0.3, 1, 5), np.linspace(0.2, 2, 5)
    job = debye.Job(debye.Structure(LABELS, XYZ[0], occupancy=occupancy, biso=biso), q=Q, **UNIT)
    wanted = exact(XYZ[0], WEIGHTS[0], occupancy, biso)
    np.testing.assert_allclose(job.gradient("intensity", WEIGHTS[0]), wanted[0], atol=1e-9)
    for got, want in zip(job.gradient("intensity", WEIGHTS[0], BY), wanted, strict=True):
        np.testing.assert_allclose(got, want, atol=1e-9)
    np.testing.assert_allclose(job.gradient("intensity", WEIGHTS[0], "biso"), wanted[2], atol=1e-9)


@pytest.mark.parametrize("threads", [1, 2])
def test_each_member_of_a_batch_has_its_weights(threads):
    stack, weights = np.tile(XYZ, (50, 1, 1)), np.tile(WEIGHTS, (50, 1))
    job = debye.Job((LABELS, stack), q=Q, compute__threads=threads, **UNIT)
    got = job.gradient("intensity", weights)
    assert got.shape == (150, 5, 3)
    for k in (0, 1, 149):
        np.testing.assert_allclose(got[k], exact(stack[k], weights[k])[0], atol=1e-9)


def test_the_atoms_of_unequal_members_and_of_files_follow_one_another():
    members = [XYZ[0, :2], XYZ[1], XYZ[2, :1]]
    wanted = np.concatenate([exact(*one)[0] for one in zip(members, WEIGHTS, strict=True)])
    for k, xyz in enumerate(members):
        np.savetxt(f"{k}.xyz", xyz, "C %.17g %.17g %.17g", header=f"{len(xyz)}\n", comments="")
    for given in (members, [f"{k}.xyz" for k in range(3)]):
        job = debye.Job(given, q=Q, output__frames="each", **UNIT)
        np.testing.assert_allclose(job.gradient("intensity", WEIGHTS), wanted, atol=1e-9)


def test_mistakes_are_named():
    job = debye.Job((LABELS, XYZ), q=Q)
    spoilt = WEIGHTS.copy()
    spoilt[1, 4] = np.nan
    for arguments, message in [
        (("intensity", WEIGHTS.T), "a row for each of the 3 members"),
        (("intensity", WEIGHTS[:, 1:]), "3 frames of 9 rows"),
        (("intensity", spoilt), "member 1: weight 4"),
        (("intensity", WEIGHTS, "cell"), "'cell'"),
        (("distances", WEIGHTS), "no gradient"),
    ]:
        with pytest.raises(debye.InputError, match=message):
            job.gradient(*arguments)


def run(curve, by, *given):
    arrays = [np.ascontiguousarray(array) for array in given]
    shapes = [array.shape for array in arrays]
    found = [np.empty(shape) for shape in curve.results(by, shapes)]
    curve.run(
        by, Place(False), shapes, *([a.ctypes.data for a in part] for part in (arrays, found))
    )
    return found


def test_a_curve_takes_any_leading_axes():
    curve = Curve("intensity", LABELS, ("q", Q), BY, XYZ.shape, True, UNIT)
    xyz, weights = np.stack([XYZ, XYZ[::-1]]), np.stack([WEIGHTS, WEIGHTS])
    occupancy, biso = np.full((2, 3, 5), 0.5), np.linspace(0, 2, 30).reshape(2, 3, 5)
    alone = debye.Structure(LABELS, xyz[1, 2], occupancy=occupancy[1, 2], biso=biso[1, 2])
    (values,) = run(curve, (), xyz, occupancy, biso)
    np.testing.assert_allclose(values[1, 2], debye.intensity(alone, Q, **UNIT), rtol=1e-4)
    wanted = exact(xyz[1, 2], weights[1, 2], occupancy[1, 2], biso[1, 2])
    for got, want in zip(run(curve, BY, weights, xyz, occupancy, biso), wanted, strict=True):
        np.testing.assert_allclose(got[1, 2], want, atol=1e-9)
    assert run(curve, (), xyz[:0], occupancy[:0], biso[:0])[0].shape == (0, 3, len(Q))


@pytest.mark.parametrize(
    "settings",
    [
        {"structure__occupancy": "full"},
        {"thermal": {"from_file": False}},
        {"species": [{"name": "Cd", "biso": 1}]},
        {"species": {"Cd": {"biso": 1}}},
    ],
)
def test_a_setting_may_not_stand_in_for_a_variable(settings):
    Curve("intensity", LABELS, ("q", Q), BY[:1], XYZ.shape, True, settings)
    with pytest.raises(debye.InputError, match="stand in its place"):
        Curve("intensity", LABELS, ("q", Q), BY, XYZ.shape, True, settings)


def test_a_fit_gives_the_atoms_that_it_moved():
    job = debye.Job(("Au", [[0, 0, 0], [2.8, 0, 0]]), fit__free=["positions"], **UNIT)
    job.set_data((Q, 2 + 2 * np.sinc(2.9 * Q / np.pi)))
    assert job.fit().converged
    first, second = job.particle().positions
    assert np.linalg.norm(first - second) == pytest.approx(2.9, abs=1e-4)
