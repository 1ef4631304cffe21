"""debye.torch, where PyTorch is installed."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from gradients import LABELS, UNIT, WEIGHTS, XYZ, Q, exact
from manual import SOURCE

import debye

torch = pytest.importorskip("torch")
curves = pytest.importorskip("debye.torch")


@pytest.fixture(autouse=True, params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    with torch.device(request.param):
        yield request.param


def leaf(array):
    return torch.tensor(array, requires_grad=True)


@pytest.mark.parametrize("name", ["intensity", "structure_factor", "pdf"])
@pytest.mark.parametrize("xyz", [XYZ[0], XYZ[:2]], ids=["one", "batch"])
def test_gradcheck(name, xyz):
    def curve(positions, occupancy, biso):
        return getattr(curves, name)(LABELS, positions, Q[::3], occupancy=occupancy, biso=biso)

    biso = np.linspace(0.3, 1, xyz.size // 3).reshape(xyz.shape[:-1])
    assert torch.autograd.gradcheck(curve, (leaf(xyz), leaf(np.full(5, 0.8)), leaf(biso)))


def test_gradcheck_of_a_box():
    box = debye.Structure(LABELS, (), [5, 6, 7])
    settings = {"periodic": "crystalline", "periodic__cutoff": 9}
    assert torch.autograd.gradcheck(
        lambda xyz: curves.structure_factor(box, xyz, Q[::3], **settings), leaf(XYZ[0])
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_the_values_are_those_of_the_plain_call_in_the_type_given(dtype):
    xyz = torch.tensor(XYZ, dtype=dtype, requires_grad=True)
    got = curves.intensity(LABELS, xyz, torch.tensor(Q), thermal__biso=0.5)
    got.sum().backward()
    assert got.dtype == xyz.grad.dtype == dtype and got.device == xyz.device
    wanted = debye.intensity((LABELS, xyz.detach().double().cpu().numpy()), Q, thermal__biso=0.5)
    np.testing.assert_allclose(got.detach().double().cpu(), wanted, 2e-4 + torch.finfo(dtype).eps)


def loss(xyz, weights):
    return curves.intensity(LABELS, xyz, Q, **UNIT) @ weights


def test_vmap_and_jacrev():
    xyz, weights = torch.tensor(XYZ), torch.tensor(WEIGHTS)
    got = torch.func.vmap(torch.func.grad(loss), (1, 0))(xyz.transpose(0, 1), weights)
    np.testing.assert_allclose(got[2].cpu(), exact(XYZ[2], WEIGHTS[2])[0], atol=1e-9)
    rows = torch.func.jacrev(loss)(xyz[0], weights.T)
    np.testing.assert_allclose(rows[1].cpu(), exact(XYZ[0], WEIGHTS[1])[0], atol=1e-9)


def test_compile():
    xyz = leaf(XYZ[0])
    torch.compile(loss, backend="aot_eager")(xyz, torch.tensor(WEIGHTS[0])).backward()
    np.testing.assert_allclose(xyz.grad.cpu(), exact(XYZ[0], WEIGHTS[0])[0], atol=1e-9)


def test_a_second_derivative_is_refused():
    xyz = leaf(XYZ[0])
    (first,) = torch.autograd.grad(loss(xyz, torch.tensor(WEIGHTS[0])), xyz, create_graph=True)
    with pytest.raises(NotImplementedError, match="second"):
        first.square().sum().backward()


def test_mistakes_are_named():
    xyz, spoilt = torch.tensor(XYZ), torch.tensor(XYZ)
    spoilt[2, 1, 0] = np.nan
    for positions, q, keywords, message in [
        (spoilt, Q, {}, "member 2"),
        (xyz[..., :2], Q, {}, r"\(3, 5, 2\)"),
        (xyz.long(), Q, {}, "floating"),
        (xyz, leaf(Q), {}, "no gradient by q"),
        (xyz, Q, {"biso": torch.ones(4)}, "biso has the shape"),
        (xyz, Q, {"biso": torch.ones(5, device="meta")}, "biso is on meta"),
        (xyz, Q, {"output__frames": "mean"}, "output.frames"),
    ]:
        with pytest.raises(debye.InputError, match=message):
            curves.intensity(LABELS, positions, q, **keywords)


def test_members_may_have_labels_of_their_own():
    labels = [LABELS, LABELS[::-1], ["Au"] * 5]
    got = curves.intensity(labels, torch.tensor(np.array([XYZ, XYZ + 1])), Q)
    wanted = [
        debye.intensity(member, Q, compute__tolerance=1e-9)
        for member in zip(labels, XYZ, strict=True)
    ]
    np.testing.assert_allclose(got[1].cpu(), wanted, 1e-7)


def test_a_crystallite_is_summed_on_the_cpu_from_any_device():
    cell, settings = [4, 4, 4], {"periodic": {"kind": "crystalline", "diameter": 15}}
    got = curves.intensity(debye.Structure("Au", (), cell), torch.zeros(1, 3), Q, **settings)
    wanted = debye.intensity(debye.Structure("Au", np.zeros((1, 3)), cell), Q, **settings)
    np.testing.assert_allclose(got.cpu(), wanted, 1e-3)


def test_a_kept_job_serves_only_its_own_curve():
    xyz = torch.tensor(XYZ[0])
    for labels, biso, scale in [
        (LABELS, 0.5, 1),
        (LABELS, 1, 1),
        (LABELS[::-1], 1, 1),
        (LABELS, 1, 9),
    ] * 2:
        settings = {"thermal__biso": biso, "compute__tolerance": 1e-9}
        wanted = debye.pdf((labels, scale * XYZ[0]), Q, **settings)
        np.testing.assert_allclose(
            curves.pdf(labels, scale * xyz, Q, **settings).cpu(), wanted, atol=1e-6
        )


def test_a_table_of_factors_is_read_again(tmp_path):
    xyz, species = torch.zeros(1, 3), [{"name": "Au", "table": "f.dat"}]
    for factor in (2, 3):
        np.savetxt(tmp_path / "f.dat", [[q, factor] for q in range(10)])
        assert curves.intensity("Au", xyz, [1], species=species).item() == pytest.approx(factor**2)


def test_the_arrays_stay_on_the_gpu_and_on_its_stream(device):
    if device == "cpu":
        pytest.skip("for a GPU")
    stack = np.tile(XYZ, (2000, 1, 1))
    xyz, weights = torch.tensor(stack), torch.tensor(WEIGHTS[0])
    loss(xyz, weights)
    late = torch.zeros_like(xyz)
    torch.cuda.synchronize()
    with torch.profiler.profile() as profile, torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(xyz).requires_grad_()
        (got,) = torch.autograd.grad(loss(late, weights).sum(), late)
        torch.cuda.synchronize()
    assert 0 < sum(bytes_to_host(profile)) < stack.nbytes / 100
    np.testing.assert_allclose(got[-1].cpu(), exact(XYZ[2], WEIGHTS[0])[0], atol=1e-9)


def bytes_to_host(profile):
    profile.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return [event["args"]["bytes"] for event in events if "DtoH" in event.get("name", "")]


BOX = {"kind": "disordered", "cutoff": 40}
LARGE = [
    ("intensity", {"thermal__biso": 0.6}),
    ("pdf", {"thermal": {"biso": 0.6, "delta2": 3}}),
    ("structure_factor", {"periodic": BOX, "thermal__biso": 0.6}),
    ("intensity", {"periodic": BOX, "thermal": {"biso": 0.6, "delta1": 1}, "expansion": 0.01}),
    ("intensity", {"compute__tolerance": 1e-7}),
    ("intensity", {"biso": True}),
]


@pytest.mark.filterwarnings("ignore:the cutoff of 40 A gives a resolution")
@pytest.mark.parametrize(("name", "settings"), LARGE)
def test_large_members_are_summed_in_place(device, name, settings):
    if device == "cpu":
        pytest.skip("for a GPU")
    rng, settings = np.random.default_rng(1), dict(settings)
    xyz = 2.7 * np.indices((58,) * 3).reshape(3, -1).T + rng.normal(0, 0.1, (2, 58**3, 3))
    labels = ["Cd", "Se", "Se", "S"] * (58**3 // 4)
    cell = [2.7 * 58] * 3 if "periodic" in settings else None
    arrays = {"occupancy": np.where(np.arange(58**3) % 50, rng.uniform(0.5, 1, 58**3), 0)}
    if settings.pop("biso", False):
        arrays["biso"] = rng.uniform(0.3, 1, 58**3)
    axis = np.arange(1, 10, 0.25)
    tolerance = settings.setdefault("compute__tolerance", 1e-4)
    tensors = {key: torch.tensor(value) for key, value in arrays.items()}
    given = debye.Structure(labels, (), cell), torch.tensor(xyz), axis
    with torch.profiler.profile() as profile:
        got = getattr(curves, name)(*given, **tensors, **settings)
    assert 0 < max(bytes_to_host(profile)) < xyz.nbytes / 8
    settings["compute__tolerance"] = tolerance / 30
    for row, positions in zip(got.cpu().numpy(), xyz, strict=True):
        structure = debye.Structure(labels, positions, cell, **arrays)
        wanted = getattr(debye, name)(structure, axis, **settings)
        np.testing.assert_allclose(row, wanted, atol=tolerance * abs(wanted).max(), rtol=tolerance)


def test_the_example_recovers_its_structure(device):
    if device == "cuda":
        pytest.skip("its tensors are on the host")
    found = runpy.run_path(str(SOURCE / "examples/recover.py"))
    assert found["squared_rw"].min() < 0.01**2 and found["error"] < 0.1
