"""Times fits, and measures how often their uncertainties cover the truth."""

import argparse
import itertools
import json
import math
import os
import random
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, stdev

from timing import CPU, GOLD, JOB, RESULT, ROOT, WALL, Bench, Column, Row, print_table, short

NICKEL_DATA = ROOT.parent / "shared" / "data" / "files" / "ni_neutron.gr"
THREADS = 2
SCREENED_Q = {"q__min": 0.7, "q__max": 25}

NICKEL = """4
Lattice="3.524 0 0 0 3.524 0 0 0 3.524"
Ni 0 0 0
Ni 0 1.762 1.762
Ni 1.762 0 1.762
Ni 1.762 1.762 0
"""


def timed(bench: Bench, *words: str | Path, **settings: object) -> Row:
    """The report of one command, with its wall time and its time on the CPU."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = bench.debye(
        *words,
        output__report="report.json",
        **{"compute__device": "cpu", "compute__threads": THREADS}
        | ({} if "output__intensity" in settings else {"output__fit": "fit.dat"})
        | settings,
    )
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    done.check_returncode()
    report: Row = json.loads((bench.folder / "report.json").read_text())
    return report | {"wall": wall, "cpu": after.ru_utime - before.ru_utime}


def pattern(bench: Bench, *words: str | Path, **settings: object) -> list[list[float]]:
    done = bench.debye(*words, compute__device="cpu", **settings)
    done.check_returncode()
    lines = [line for line in done.stdout.splitlines() if not line.startswith("#")]
    return [[float(word) for word in line.split()] for line in lines]


def write_rows(path: Path, rows: list[tuple[float, ...]]) -> None:
    path.write_text("".join(" ".join(map(repr, row)) + "\n" for row in rows))


def nickel(bench: Bench) -> list[Row]:
    if not NICKEL_DATA.exists():
        print(f"skipped nickel: there is no {NICKEL_DATA}", file=sys.stderr)
        return []
    (bench.folder / "nickel.xyz").write_text(NICKEL)
    free = ["scale", "expansion", "thermal.biso", "thermal.delta2", "instrument.qdamp"]
    settings = {
        "radiation": "neutron",
        "periodic": "crystalline",
        "q__min": 0,
        "q__max": 27,
        "fit__data": NICKEL_DATA,
        "fit__curve": "pdf",
        "fit__range": [1.5, 19.99],
        "fit__free": json.dumps(free),
    }
    run = min((timed(bench, "nickel.xyz", **settings) for _ in range(5)), key=lambda r: r["wall"])
    edge = 3.524 * (1 + run["fit"]["parameters"]["expansion"]["value"])
    found = f"a = {edge:.5f}, Rw = {run['fit']['rw']:.4f}"
    return [run | {"name": "nickel, measured G(r)", "found": found}]


def cluster(rng: random.Random, atoms: int) -> str:
    """Two metals in an ellipsoid of randomly stacked and shaken layers."""
    reach = round(1.2 * atoms ** (1 / 3))
    bond, shift, sites = rng.uniform(2.72, 2.88), 0, []
    for layer in range(-reach, reach + 1):
        shift = (shift + rng.choice([1, 1, 1, -1])) % 3
        for a, b in itertools.product(range(-reach - 1, reach + 2), repeat=2):
            u, v = a + shift / 3, b + shift / 3
            sites.append((u + v / 2, v * math.sqrt(3) / 2, layer * math.sqrt(2 / 3)))
    axes = [rng.uniform(0.75, 1.25) for _ in range(3)]
    sites.sort(key=lambda site: math.hypot(*(x / a for x, a in zip(site, axes, strict=True))))
    rows = [
        rng.choice(["Au", "Pd"]) + "".join(f" {bond * x + rng.gauss(0, 0.03):.4f}" for x in site)
        for site in sites[:atoms]
    ]
    return f"{atoms}\n\n" + "\n".join(rows) + "\n"


def write_screening(bench: Bench, count: int, atoms: int, distinct: int) -> str:
    """Writes a list of clusters, and the G(r) of one of them. Returns the name of that one."""
    rng = random.Random(1)
    (bench.folder / "clusters").mkdir(exist_ok=True)
    names = [f"clusters/{n}.xyz" for n in range(distinct)]
    for name in names:
        (bench.folder / name).write_text(cluster(rng, atoms))
    listed = itertools.islice(itertools.cycle(names), count)
    (bench.folder / "clusters.txt").write_text("\n".join(listed) + "\n")
    truth = names[distinct // 2]
    model = {"r__min": 1, "r__max": 25, "expansion": 0.004, "thermal__biso": 0.7}
    exact = pattern(bench, truth, output__pdf="-", **model, **SCREENED_Q)
    write_rows(bench.folder / "cluster.gr", [(r, g + rng.gauss(0, 0.05)) for r, g in exact])
    return truth


def screen(bench: Bench, truth: str, **settings: object) -> Row:
    run = timed(
        bench,
        structure__list="clusters.txt",
        output__frames="each",
        fit__data="cluster.gr",
        fit__curve="pdf",
        fit__free=json.dumps(["scale", "expansion", "thermal.biso"]),
        **SCREENED_Q,
        **settings,
    )
    converged = (bench.folder / "fit.dat").read_text().count(".xyz ok ")
    found = f"{converged:,} converged; the true one is {'not ' * (run['fit']['best'] != truth)}best"
    return run | {"found": found}


def screening(bench: Bench, count: int) -> list[Row]:
    run = screen(bench, write_screening(bench, count, 200, count))
    return [run | {"name": f"{count:,} clusters of 200 atoms, G(r)"}]


def screenings(bench: Bench, options: argparse.Namespace) -> None:
    """Pairs that are counted on a GPU, against the CPU alone."""
    rows = []
    for atoms in (200, 2000) if options.gpu else ():
        truth = write_screening(bench, 2048, atoms, 64)
        for threads, device in itertools.product((THREADS, os.cpu_count()), ("cpu", "gpu", "auto")):
            run = screen(bench, truth, compute__threads=threads, compute__device=device)
            name = f"{atoms:,} atoms, {threads} threads, {device}"
            rows.append(bench.keep("screenings", run | {"name": name}))
    used: Column = ("counted on", lambda row: row["device"])
    estimate: Column = ("estimate", lambda row: short(row["error_estimate"]))
    print_table("Screenings of 2,048 clusters", rows, JOB, used, WALL, estimate, RESULT)


def sizes(bench: Bench) -> list[Row]:
    run = timed(bench, "-c", ROOT / "configs" / "fit_sizes.cfg", output__plot="fit.svg")
    return [run | {"name": "configs/fit_sizes.cfg", "found": f"chi2 = {run['fit']['chi2']:.3f}"}]


def fit(bench: Bench, options: argparse.Namespace) -> None:
    rows = nickel(bench) + sizes(bench) + screening(bench, 5000 if options.large else 200)
    print_table(
        "Fits",
        [bench.keep("fit", row) for row in rows],
        ("fit", lambda row: row["name"]),
        WALL,
        CPU,
        RESULT,
    )


TRUTH = {
    "particle.sizes.mean": 30.0,
    "particle.sizes.sd": 6.0,
    "expansion": 0.002,
    "thermal.biso": 0.7,
}
POWDER = {"particle.shape": "sphere", "wavelength": 0.7}


def recover(bench: Bench, exact: list[list[float]], seed: int) -> Row:
    """One fit of counts with their noise, from a start that is 30 % off either way."""
    rng = random.Random(seed)
    top = max(y for _, y in exact)
    counts = [(x, 200 + 1e4 * y / top) for x, y in exact]
    data = bench.folder / f"powder{seed}.xye"
    write_rows(data, [(x, rng.gauss(y, math.sqrt(y)), math.sqrt(y)) for x, y in counts])
    start = {
        name: value + rng.choice([-1, 1]) * (0.005 if name == "expansion" else 0.3 * value)
        for name, value in TRUTH.items()
    }
    done = bench.debye(
        GOLD,
        fit__data=data,
        fit__axis="two_theta",
        fit__free=json.dumps(["scale", "background", *TRUTH]),
        output__report="-",
        compute__device="cpu",
        compute__threads=1,
        **POWDER,
        **start,
    )
    done.check_returncode()
    data.unlink()
    found: Row = json.loads(done.stdout)["fit"]
    return found


def coverage(bench: Bench, options: argparse.Namespace) -> None:
    axis = {"two_theta__min": 10, "two_theta__max": 70, "two_theta__step": 0.1}
    exact = pattern(bench, GOLD, **POWDER, **TRUTH, **axis)
    with ThreadPoolExecutor(THREADS) as pool:
        seeds = range(400 if options.large else 40)
        fits = list(pool.map(lambda seed: recover(bench, exact, seed), seeds))
    rows = []
    for name, truth in TRUTH.items():
        found = [one["parameters"][name] for one in fits]
        sigmas = [one["sigma"] or math.inf for one in found]
        misses = [abs(one["value"] - truth) / (one["sigma"] or math.nan) for one in found]
        row = {
            "name": name,
            "truth": truth,
            "mean": fmean(one["value"] for one in found),
            "scatter": stdev(one["value"] for one in found),
            "sigma": fmean(sigmas),
            "sigmas": [min(sigmas), max(sigmas)],
            "within": [fmean(miss <= limit for miss in misses) for limit in (1, 2)],
        }
        rows.append(bench.keep("coverage", row))
    print_table(
        f"Recovery in {len(fits)} fits, of which {sum(one['converged'] for one in fits)} converged",
        rows,
        ("parameter", lambda row: row["name"]),
        ("truth", lambda row: f"{row['truth']:g}"),
        ("mean found", lambda row: f"{row['mean']:.5g}"),
        ("scatter", lambda row: f"{row['scatter']:.3g}"),
        ("mean sigma", lambda row: f"{row['sigma']:.3g}"),
        ("least and most", lambda row: "{:.3g} to {:.3g}".format(*row["sigmas"])),
        ("within 1 sigma (68 %)", lambda row: f"{100 * row['within'][0]:.0f} %"),
        ("within 2 (95 %)", lambda row: f"{100 * row['within'][1]:.0f} %"),
    )
