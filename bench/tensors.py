"""Times debye.torch on a GPU, beside DebyeCalculator if that is installed.

Gold with f = 1, at 500 q up to 25. Errors are against sums in double by PyTorch, of one member of a
batch, or for a large gradient of 32 of its atoms; a large value is held against the engines.
"""

import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gradients import RANDOM, Q, gold

import debye

torch: Any = importlib.import_module("torch")
curves: Any = importlib.import_module("debye.torch")
ON_GPU = torch.tensor(Q, device="cuda")
WEIGHTS = torch.tensor(RANDOM.normal(size=len(Q)), device="cuda")


def median_seconds(call: Callable[[], object]) -> float:
    """After one call to warm up."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 22 and sum(times) < 0.6):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def value_error(found: Any, xyz: Any) -> float:
    if len(xyz) > 1000:
        atoms = "Au", xyz.detach().cpu().double().numpy()
        exact = torch.tensor(debye.intensity(atoms, Q, radiation="unit", compute__tolerance=1e-9))
    else:
        apart = torch.pdist(xyz.detach().double())
        exact = len(xyz) + 2 * torch.stack([torch.sinc(q * apart / np.pi).sum() for q in Q]).cpu()
    return float(((found.detach().cpu() - exact).abs() / exact.clamp(min=len(xyz))).max())


def gradient_error(found: Any, xyz: Any) -> float:
    some, exact = RANDOM.choice(len(xyz), 32, replace=False), []
    for atom in some:
        force = 0
        for part in (xyz[atom].double() - xyz.double()).detach().split(1 << 17):
            x = (part.norm(dim=1)[:, None] * ON_GPU).clamp(min=1e-3)
            force += 2 * (((x.cos() - x.sin() / x) / x**2) @ (WEIGHTS * ON_GPU**2)) @ part
        exact.append(force)
    return float((found[some] - torch.stack(exact)).norm() / torch.stack(exact).norm())


def tensor_of(xyz: Any, dtype: Any = torch.float32) -> Any:
    return torch.tensor(xyz, dtype=dtype, device="cuda", requires_grad=True)


def report(name: str, xyz: Any, labels: Any = "Au", checks: bool = True, **settings: Any) -> None:
    weights = WEIGHTS.to(xyz.dtype).expand(*xyz.shape[:-2], -1)
    q = settings.pop("q", Q)
    settings = {"radiation": "unit"} if checks else settings

    def value() -> Any:
        return curves.intensity(labels, xyz, q, **settings)

    found = value()

    def gradient() -> Any:
        return torch.autograd.grad(found, xyz, weights, retain_graph=True)[0]

    seconds = [
        median_seconds(call)
        for call in (value, gradient, lambda: torch.autograd.grad(value(), xyz, weights))
    ]
    last = xyz.reshape(-1, *xyz.shape[-2:])[-1]
    errors = ["", ""]
    if checks:
        errors[0] = f"{value_error(found.reshape(-1, len(Q))[-1], last):.1e}"
        errors[1] = f"{gradient_error(gradient().reshape(-1, *last.shape)[-1], last):.1e}"
    print(
        "|",
        " | ".join([name, *(f"{1e3 * each:.3g}" for each in seconds), *errors]),
        "|",
        flush=True,
    )


def report_peer(name: str, members: Any) -> None:
    step = Q[1] - Q[0]
    calculator = importlib.import_module("debyecalculator").DebyeCalculator(
        qmin=Q[0],
        qmax=Q[-1] + step / 2,
        qstep=step,
        biso=0.0,
        device="cuda",
        radiation_type="neutron",
    )
    labels, each = ["Au"] * members.shape[1], [tensor_of(xyz) for xyz in members]

    def values() -> list[Any]:
        return [calculator.iq((labels, xyz), keep_on_device=True).i for xyz in each]

    def both() -> Any:
        return torch.autograd.grad(values(), each, [WEIGHTS.float()] * len(each))

    with torch.no_grad():
        value = median_seconds(values)
    print(
        f"| DebyeCalculator, {name} | {1e3 * value:.3g} | | {1e3 * median_seconds(both):.3g} | | |"
    )


def report_from_host(name: str, stack: Any) -> None:
    devices: tuple[Any, ...] = "cpu", "gpu"
    for device in devices:
        job = debye.Job(("Au", stack), q=Q, compute__device=device)
        weights = RANDOM.normal(size=(len(stack), len(Q)))
        value = median_seconds(job.run)
        gradient = median_seconds(partial(job.gradient, "intensity", weights))
        print(f"| NumPy, {name}, {device} | {1e3 * value:.3g} | {1e3 * gradient:.3g} | | | |")


def report_moved(name: str, xyz: Any) -> None:
    job = debye.Job(("Au", xyz), q=Q, compute__device="gpu")

    def move_and_run() -> None:
        job.move(xyz)
        job.run()

    print(f"| NumPy, {name}, moved and run | {1e3 * median_seconds(move_and_run):.3g} | | | | |")


def main() -> None:
    print(torch.cuda.get_device_name())
    print("| job | value, ms | gradient, ms | both, ms | error of the value | of the gradient |")
    print("|---|---|---|---|---|---|")
    small = gold(6, 200) + RANDOM.normal(0, 0.1, (100_000, 200, 3))
    report("100,000 clusters of 200 atoms", tensor_of(small))
    report("1,000 of them", tensor_of(small[:1000]))
    report("one of them", tensor_of(small[0]))
    some = tensor_of(small[:10_000])
    report("10,000 of them", some)
    report("the same in float64, to 1e-9", tensor_of(small[:10_000], torch.float64))
    report("the same, of two elements", some, ["Cd", "Se"] * 100, False)
    report("the same, with `delta2`", some, "Au", False, thermal={"biso": 0.8, "delta2": 4})
    report("the same, with a B for each atom", some, "Au", False, biso=0.3 + torch.rand(200).cuda())
    large = gold(26, 30_000)
    report("30,000 atoms", tensor_of(large))
    report("100,000 atoms", tensor_of(gold(38, 100_000)))
    report("1,000,000 atoms", tensor_of(gold(80, 1_000_000)))
    box = debye.Structure("Au", (), [4.078 * 30] * 3)
    periodic = {"kind": "crystalline", "cutoff": 30}
    report(
        "a box of 108,000 atoms, cutoff 30 Å", tensor_of(gold(30)), box, False, periodic=periodic
    )
    own_b = {"periodic": periodic, "biso": 0.3 + torch.rand(108_000).cuda(), "q": Q + 0.45}
    report(
        "the same with a B for each atom, from q = 0.5", tensor_of(gold(30)), box, False, **own_b
    )
    report_from_host("10,000 of 200 atoms", small[:10_000])
    report_from_host(
        "1,000 of 2,000 atoms", gold(11, 2000) + RANDOM.normal(0, 0.1, (1000, 2000, 3))
    )
    report_moved("100,000 atoms", gold(38, 100_000))
    if importlib.util.find_spec("debyecalculator"):
        report_peer("100 clusters of 200 atoms", small[:100])
        report_peer("30,000 atoms", large[None])


if __name__ == "__main__":
    main()
