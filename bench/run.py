"""Measures what docs/performance.md reports, and prints tables with the error beside each time.

The build needs -DDEBYE_BENCH=ON. Cases for a GPU or a peer that is not there are skipped. Every
measurement is added to results.jsonl in the output folder, and plot.py draws from that.
"""

import argparse
import importlib
import importlib.util
import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import timing as t
from cliffs import cliffs
from cluster import cluster
from faults import faults
from fitting import coverage, fit, screenings
from motifs import motifs
from particles import particles
from periodic import periodic
from reading import write_files
from refine import refine
from surfaces import free_sizes, surfaces
from timing import MEMORY, WALL, Bench, Row, print_table
from total import blocks, total

Section = Callable[[Bench, argparse.Namespace], None]

# AUSAXS gives numbers that are not finite beyond q = 27 on these systems.
PEER_AXIS = "q_max=25 q_count=500"
# Each at its quickest useful setting, and as close to our accuracy as it goes.
PYTHON_PEERS = [
    ("ausaxs", "0.02"),
    ("ausaxs", "0.002"),
    ("debyecalculator", "float64"),
]


def direct(bench: Bench, options: argparse.Namespace) -> None:
    cases = [
        "q_max=16 q_count=1024 device=cpu atoms=1500 method=reference repeats=1",
        "atoms=10000 method=direct repeats=3",
        "instructions=portable",
    ]
    if options.gpu:
        cases += [
            "instructions=best device=gpu atoms=50000 method=textbook repeats=3",
            "method=direct",
            "tolerance=1e-9",
            "tolerance=1e-4 uneven=1",
        ]
    columns = t.SYSTEM, t.ATOMS, t.METHOD, t.DEVICE, t.TOLERANCE, t.SECONDS, t.TERM_RATE
    print_table("Direct", bench.time("direct", cases), *columns, t.ERROR, t.ESTIMATE)


def histogram(bench: Bench, options: argparse.Namespace) -> None:
    cases = [
        "method=histogram device=cpu atoms=1e5 repeats=5",
        "shape=orthorhombic",
        "shape=gold instructions=portable",
        "instructions=best tolerance=1e-8 repeats=1",
    ]
    if options.gpu:
        cases += [
            "device=gpu tolerance=1e-4 repeats=3",
            "atoms=1e6",
            "tolerance=1e-3",
            "tolerance=1e-8 repeats=1",
            "tolerance=1e-4 repeats=3 species=5",
            "species=1 dopant=0.01",
            "dopant=0 shape=orthorhombic",
            "shape=gold q_max=1 q_count=800",
        ]
        cases += ["atoms=1e7 q_max=30 q_count=600 repeats=1"] * options.large
    columns = t.SYSTEM, t.ATOMS, t.DEVICE, t.TOLERANCE, t.SECONDS, t.PAIR_RATE
    print_table("Histogram", bench.time("histogram", cases), *columns, t.ERROR, t.ESTIMATE)


def scaling(bench: Bench, _options: argparse.Namespace) -> None:
    """Threads against one thread, and against as many separate one-thread programs at once.

    The second is what the machine has to give, where cores share a clock or are hyperthreads.
    """
    case = "method=histogram device=cpu atoms=1e5"
    most = bench.time("scaling", [f"{case} repeats=0 truth=none"])[0]["threads_used"]
    alone = bench.time("scaling", [f"{case} threads=1 repeats=1"])[0]["seconds"]
    rows = []
    for threads in sorted({min(4, most), most}):
        with ThreadPoolExecutor(threads) as pool:
            copy = [f"{case} threads=1 repeats=1 truth=none"]
            copies = list(pool.map(bench.time, ["scaling"] * threads, [copy] * threads))
        row = bench.time("scaling", [f"{case} threads={threads} repeats=5"])[0]
        rows.append(row | {"crowded": median(found[0]["seconds"] for found in copies)})
    print_table(
        "Threads",
        rows,
        t.DEVICE,
        t.SECONDS,
        t.ERROR,
        ("one thread alone, s", lambda row: f"{alone:.3g}"),
        ("efficiency", lambda row: f"{alone / row['threads_used'] / row['seconds']:.0%}"),
        ("one of as many copies, s", lambda row: f"{row['crowded']:.3g}"),
        ("efficiency", lambda row: f"{row['crowded'] / row['threads_used'] / row['seconds']:.0%}"),
    )


def fourier(bench: Bench, options: argparse.Namespace) -> None:
    cases = ["method=fourier device=cpu atoms=1e6 q_max=1 q_count=800"]
    cases += ["method=histogram repeats=1"] * options.large
    if options.gpu:
        cases += [
            "method=fourier device=gpu q_max=8 repeats=3",
            "tolerance=1e-8",
            "tolerance=1e-4 atoms=1e7 repeats=1",
            "gpu_memory=8e9",
            "gpu_memory=0 shared_kb=99",
            "shared_kb=64",
            "shared_kb=0 species=3",
            "shared_kb=64",
            "shared_kb=0 species=1 shape=gold-thermal truth=fourier truth_tolerance=1e-6",
        ]
        large = ["shape=gold atoms=1e8", "shared_kb=99", "shared_kb=64", "shared_kb=0 atoms=1e9"]
        cases += large * options.large
    columns = t.SYSTEM, t.ATOMS, t.Q_MAX, t.METHOD, t.DEVICE, t.TOLERANCE, t.SECONDS
    print_table("Fourier", bench.time("fourier", cases), *columns, t.ERROR, t.ESTIMATE)


def whole_command(bench: Bench, system: Path, **settings: object) -> Row:
    """The report of the quicker of two runs, with the time from outside."""
    runs = []
    for _ in range(2):
        began = time.perf_counter()
        done = bench.debye(system, "-o", "pattern.dat", output__report="report.json", **settings)
        wall = time.perf_counter() - began
        done.check_returncode()
        runs.append(json.loads((bench.folder / "report.json").read_text()) | {"wall": wall})
    return dict(min(runs, key=lambda report: report["wall"]))


def planner_case(bench: Bench, system: Path, q_max: float, devices: list[str]) -> Row:
    axis = {"q__min": q_max / 600, "q__max": q_max, "q__count": 600}
    auto = whole_command(bench, system, **axis)
    forced = []
    for method in ("direct", "histogram", "fourier"):
        for device in devices:
            choice = axis | {"compute__method": method, "compute__device": device}
            plan = bench.debye("--describe", system, **choice)
            # What is planned to take several times as long is not the best.
            if plan.returncode == 0:
                expected = json.loads(plan.stdout)["estimate"]["seconds"]
                if expected < 3 * auto["wall"] + 0.02:
                    forced.append(whole_command(bench, system, **choice))
    best = min([auto, *forced], key=lambda report: report["wall"])
    return bench.keep("planner", auto | {"q_max": q_max, "best": best["wall"]})


def planner(bench: Bench, options: argparse.Namespace) -> None:
    rows = []
    for atoms in (100, 1e3, 1e4, 1e5, 2e5) + (1e6,) * options.gpu:
        system = bench.write_system("sphere", f"shape=gold-thermal atoms={atoms} truth=none")
        devices = ["cpu"] + ["gpu"] * (options.gpu and atoms >= 1e5)
        rows += [planner_case(bench, system, q_max, devices) for q_max in (1, 30)]
    print_table(
        "Whole commands, as the planner chooses",
        rows,
        ("atoms", lambda row: f"{row['atoms']:,}"),
        t.Q_MAX,
        ("chosen", lambda row: f"{row['method']}, {row['device']}"),
        WALL,
        ("over the best forced", lambda row: f"{row['wall'] / row['best']:.2f}"),
        ("estimated seconds", lambda row: f"{row['estimate']['seconds']:.2g}"),
        ("reported seconds", lambda row: f"{row['seconds']['total']:.2g}"),
        MEMORY,
        ("estimated MB", lambda row: f"{row['estimate']['bytes'] / 1e6:.0f}"),
    )


def reading(bench: Bench, _options: argparse.Namespace) -> None:
    """At q = 0 there is nothing to sum."""
    count = 1_000_000
    rows = []
    for path in write_files(bench.folder, count):
        settings = {"q__values": "[0]", "periodic__kind": "off", "compute__threads": 1}
        runs = [whole_command(bench, path, **settings)["seconds"]["read"] for _ in range(2)]
        rows.append(bench.keep("reading", {"format": path.suffix[1:], "seconds": min(runs)}))
    rate = ("atoms/s", lambda row: t.short(count / row["seconds"]))
    print_table("Reading", rows, ("format", lambda row: row["format"]), t.SECONDS, rate)


def with_peers(bench: Bench, options: argparse.Namespace, section: str, case: str) -> list[Row]:
    case += f" {PEER_AXIS}"
    ours = bench.time(section, [f"{case} method=histogram device=cpu"])[0]
    bench.write_system("peer", case)
    rows = [ours]
    if options.debyer:
        rows.append(bench.time_peer(sys.executable, "debyer", "0.001", ours, options.debyer))
    if options.peer_python:
        for peer, setting in PYTHON_PEERS:
            rows.append(bench.time_peer(options.peer_python, peer, setting, ours))
    return list(filter(None, rows))


def peers(bench: Bench, options: argparse.Namespace) -> None:
    rows = [
        row
        for shape in ("gold", "orthorhombic")
        for row in with_peers(bench, options, "peers", f"shape={shape} atoms=1e5")
    ]
    program = ("program", lambda row: row["used"].replace("histogram", "debye"))
    setting = ("setting", t.TOLERANCE[1])
    print_table(
        "Peers", rows, t.SYSTEM, program, setting, t.DEVICE, t.SECONDS, t.PAIR_RATE, t.ERROR
    )


def sizes(bench: Bench, options: argparse.Namespace) -> None:
    """For the plot of time against atoms."""
    rows = []
    for atoms in (300, 1e3, 3e3, 1e4, 3e4, 1e5):
        rows += with_peers(bench, options, "sizes", f"atoms={atoms}")
    if options.gpu:
        counts = [1e3, 1e4, 1e5, 3e5, 1e6]
        rows += bench.time(
            "sizes", [f"device=gpu method=histogram atoms={n} {PEER_AXIS}" for n in counts]
        )
        rows += bench.time(
            "sizes", [f"device=gpu method=direct atoms={n} {PEER_AXIS}" for n in counts[:3]]
        )
        counts = [1e5, 3e5, 1e6]
        cases = [f"device=gpu method=fourier repeats=1 atoms={n} {PEER_AXIS}" for n in counts]
        rows += bench.time("sizes", cases)
    print_table("Time against atoms", rows, t.ATOMS, t.METHOD, t.DEVICE, t.SECONDS, t.ERROR)


def winners(bench: Bench, options: argparse.Namespace) -> None:
    """The planner's choices, for the chart of which engine wins where. Nothing is run."""
    cases = [
        f"repeats=0 truth=none atoms={10 ** (n / 2):.0f} q_max={2 ** (k - 2)} device={device}"
        for n in range(2, 16)
        for k in range(8)
        for device in ["cpu"] + ["gpu"] * options.gpu
    ]
    bench.time("winners", cases)


SECTIONS: dict[str, Section] = {
    section.__name__: section
    for section in (
        direct,
        histogram,
        cliffs,
        scaling,
        fourier,
        planner,
        periodic,
        total,
        blocks,
        particles,
        motifs,
        faults,
        surfaces,
        free_sizes,
        fit,
        screenings,
        refine,
        coverage,
        cluster,
        reading,
        peers,
        sizes,
        winners,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--out", type=Path, default=Path("build/results"))
    parser.add_argument("--large", action="store_true", help="add the cases that take minutes")
    parser.add_argument("--rows", nargs="+", default=["*"], help="of cliffs; patterns may be used")
    parser.add_argument("--before", type=Path, help="an older build, for cliffs to time as well")
    parser.add_argument("--mpirun", default="mpirun", help="the launcher, with any options")
    parser.add_argument("--debyer", help="the path of debyer")
    parser.add_argument("--peer-python", help="a Python with pyausaxs or debyecalculator")
    parser.add_argument("--diffpy", help="a Python with diffpy.srfit")
    options = parser.parse_args()
    for name in set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {name!r}")
    options.out.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.build.resolve(), options.out.resolve())
    options.gpu = bench.has_gpu()
    for name in options.sections or SECTIONS:
        SECTIONS[name](bench, options)
    if importlib.util.find_spec("matplotlib"):
        importlib.import_module("plot").draw(bench.rows, bench.folder)


if __name__ == "__main__":
    main()
