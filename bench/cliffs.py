"""Times jobs that leave the quickest path, each beside a plain job from the same run.

    run.py cliffs --rows 'gpu-*' cpu-occupancy --before OLD_BUILD

To add a row, give it a name in ROWS. A row whose name starts with gpu- needs a GPU.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import timing as t
from timing import Bench, Row, cpu_seconds, print_table

# Gives at least "seconds"; "error", "estimate" and "planned_seconds" are shown when they are there.
Measure = Callable[[Bench, argparse.Namespace], Row]


@dataclass
class Cliff:
    """A case of time_sum or a function that measures, and the row that it is compared with."""

    how: str | Measure
    beside: str = ""


def command(bench: Bench, *words: str | Path, **settings: object) -> Row:
    """The report of the quickest of three runs, with the time from outside as "seconds"."""
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        bench.debye(*words, output__report="report.json", **settings).check_returncode()
        wall = time.perf_counter() - began
        report = json.loads((bench.folder / "report.json").read_text())
        runs.append({"report": report, "seconds": wall, "estimate": report["error_estimate"]})
    return min(runs, key=lambda run: run["seconds"])


SMALL = "shape=gold-thermal atoms=53000 q_max=30 q_count=600"
CPU = f"{SMALL} method=histogram device=cpu truth=histogram truth_tolerance=1e-8"
GPU = "shape=gold-thermal atoms=1e6 method=histogram device=gpu truth=histogram"
# Weights would take a GPU half a minute at the usual 1e-9.
OCCUPIED = f"{GPU} occupancy=0.2 truth_tolerance=1e-6"
CERIA = f"{GPU} shape=ceria atoms=317000"
BOX = f"{GPU} cutoff=31.8 q_max=25 q_count=50"
# The cutoff is three times the width of the box.
SMALL_BOX = f"{CPU} atoms=864 cutoff=72 q_max=25 q_count=500"


def small_command(bench: Bench, _options: argparse.Namespace) -> Row:
    system = bench.write_system("small", f"{SMALL} truth=none")
    axis = {"q__min": 0.05, "q__max": 30, "q__count": 600}
    return command(bench, system, "-o", "small.dat", compute__device="cpu", **axis)


def brief_command(**settings: object) -> Measure:
    """The mean CPU time of a whole command on 309 atoms."""

    def measure_it(bench: Bench, _options: argparse.Namespace) -> Row:
        system = bench.write_system("brief", "shape=gold-thermal atoms=309 truth=none")
        runs, before = 100, cpu_seconds()
        for _ in range(runs):
            bench.debye(system, "-o", "brief.dat", **settings).check_returncode()
        return {"seconds": (cpu_seconds() - before) / runs}

    return measure_it


def small_by_debyer(bench: Bench, options: argparse.Namespace) -> Row:
    if not options.debyer:
        return {}
    bench.write_system("peer", CPU)
    like = bench.time("", [f"{CPU} repeats=0 truth=none"])[0]
    found = bench.time_peer(sys.executable, "debyer", "0.001", like, options.debyer)
    return {key: found[key] for key in ("seconds", "error") if found}


def small_command_of(name: str, lines: list[str], **settings: object) -> Measure:
    """A whole command on the CPU, for an XYZ file of these lines."""

    def measure_it(bench: Bench, _options: argparse.Namespace) -> Row:
        (bench.folder / f"{name}.xyz").write_text("\n".join([str(len(lines) - 1), *lines, ""]))
        row = command(bench, f"{name}.xyz", "-o", "out.dat", compute__device="cpu", **settings)
        return row | {"command_bytes": row["report"]["peak_bytes"]}

    return measure_it


def scattered(count: int, side: float) -> list[str]:
    draw = random.Random(1)
    return [" ".join(f"{draw.uniform(0, side):.4f}" for _ in range(3)) for _ in range(count)]


SPHERES = small_command_of(
    "spheres",
    ["", *(f"s{i} {place}" for i, place in enumerate(scattered(1000, 1500)))],
    species="("
    + ",".join(f'{{name="s{i}";radius={20 + i / 25};contrast=1.0}}' for i in range(1000))
    + ")",
    q__min=0.001,
    q__max=0.3,
    q__count=300,
)
SMALL_CELL = small_command_of(
    "cell",
    [
        'Lattice="9 0 0 0 9 0 0 0 9" Properties=species:S:1:pos:R:3:biso:R:1',
        *(f"Cu {place} {0.3 + i / 20}" for i, place in enumerate(scattered(50, 9))),
    ],
    periodic="crystalline",
    thermal__delta2=2,
)

ROWS = {
    "gpu-plain": Cliff(GPU),
    "gpu-1e-5": Cliff(f"{GPU} tolerance=1e-5", "gpu-plain"),
    "gpu-1e-6": Cliff(f"{GPU} tolerance=1e-6", "gpu-plain"),
    "gpu-1e-8": Cliff(f"{GPU} tolerance=1e-8", "gpu-plain"),
    "gpu-99KB": Cliff(f"{GPU} shared_kb=99", "gpu-plain"),
    "gpu-64KB": Cliff(f"{GPU} shared_kb=64", "gpu-plain"),
    "gpu-occupancy": Cliff(OCCUPIED, "gpu-plain"),
    "gpu-signed": Cliff(f"{GPU} channels=1 truth_tolerance=1e-6", "gpu-plain"),
    "gpu-one-b": Cliff(f"{GPU} atoms=1e5 q_max=25 q_count=500"),
    "gpu-own-b": Cliff(f"{GPU} atoms=1e5 q_max=25 q_count=500 biso=1.5", "gpu-one-b"),
    "gpu-box": Cliff(BOX),
    "gpu-box-own-b": Cliff(f"{BOX} biso=1.5 truth_tolerance=1e-7", "gpu-box"),
    "gpu-shells": Cliff(f"{BOX} shells=3000 truth=none", "gpu-box"),
    "gpu-ceria": Cliff(CERIA),
    "gpu-ceria-99KB": Cliff(f"{CERIA} shared_kb=99", "gpu-ceria"),
    "gpu-ceria-64KB": Cliff(f"{CERIA} shared_kb=64", "gpu-ceria"),
    "gpu-again": Cliff(f"{GPU} atoms=1e5 q_max=25 q_count=500 again=1 repeats=15"),
    "cpu-plain": Cliff(CPU),
    "cpu-1e-6": Cliff(f"{CPU} tolerance=1e-6", "cpu-plain"),
    "cpu-1e-8": Cliff(f"{CPU} tolerance=1e-8 truth=none", "cpu-plain"),
    "cpu-box": Cliff(SMALL_BOX),
    "cpu-box-species": Cliff(f"{SMALL_BOX} species=5", "cpu-box"),
    "cpu-shells": Cliff(f"{CPU} cutoff=31.8 shells=3000 truth=none"),
    "cpu-occupancy": Cliff(f"{CPU} occupancy=0.2", "cpu-plain"),
    "cpu-signed": Cliff(f"{CPU} channels=1", "cpu-plain"),
    "cpu-own-b": Cliff(f"{CPU} biso=1.5", "cpu-plain"),
    "cpu-own-b-species": Cliff(f"{CPU} biso=1.5 species=8", "cpu-own-b"),
    "cpu-own-b-cell": Cliff(SMALL_CELL),
    "cpu-spheres": Cliff(SPHERES),
    "cpu-command": Cliff(small_command),
    "cpu-debyer": Cliff(small_by_debyer, "cpu-command"),
    "cpu-brief-alone": Cliff(brief_command(compute__threads=1)),
    "cpu-brief": Cliff(brief_command(), "cpu-brief-alone"),
}


def measure(bench: Bench, options: argparse.Namespace, names: list[str]) -> dict[str, Row]:
    """The cases of time_sum share one process, so that a truth is computed once."""
    found: dict[str, Row] = {}
    cases = []
    for name in names:
        how = ROWS[name].how
        if isinstance(how, str):
            cases.append(f"anew name={name} {how}")
        elif row := how(bench, options):
            found[name] = bench.keep("cliffs", row | {"name": name})
    return found | {row["name"]: row for row in bench.time("cliffs", cases)}


def cliffs(bench: Bench, options: argparse.Namespace) -> None:
    asked = {name for name in ROWS for pattern in options.rows if fnmatch(name, pattern)}
    asked |= {ROWS[name].beside for name in asked}
    names = [name for name in ROWS if name in asked and (options.gpu or name[:4] != "gpu-")]
    now = measure(bench, options, names)
    before = {}
    if options.before:
        before = measure(Bench(options.before.resolve(), bench.folder), options, names)

    def ratio(row: Row) -> str:
        beside = ROWS[row["name"]].beside
        return f"{row['seconds'] / now[beside]['seconds']:.2f} x {beside}" if beside in now else ""

    def shown(row: Row, key: str, show: Callable[[float], str] = "{:.3g}".format) -> str:
        return show(row[key]) if key in row else ""

    print_table(
        "Off the quickest path",
        [now[name] for name in names if name in now],
        ("row", lambda row: row["name"]),
        t.SECONDS,
        ("which is", ratio),
        ("planned", lambda row: shown(row, "planned_seconds")),
        ("before", lambda row: shown(before.get(row["name"], {}), "seconds")),
        ("peak MB", lambda row: shown(row, "command_bytes", lambda size: f"{size / 1e6:.0f}")),
        ("error", lambda row: shown(row, "error", t.short)),
        ("estimate", lambda row: shown(row, "estimate", t.short)),
    )
