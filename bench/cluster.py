"""Times debye-mpi against its number of ranks, ranks that share a GPU, and checkpoints.

    cluster.py BUILD_FOLDER OUTPUT_FOLDER [LAUNCHER]

runs this section alone, and needs nothing but the two programs.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Timer

import timing as t
from timing import Bench, Row, print_table

GOLD = "Gold\n4.078\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\nAu\n1\nDirect\n0 0 0\n"
ATOMS_PER_CUBED_DIAMETER = 0.030883
LONGEST_SECONDS = 90
# The method, the atoms and q.max of jobs of about two seconds.
ON_CPU = [("histogram", 7e4, 25), ("direct", 4e3, 25), ("fourier", 1e5, 3), ("lattice", 1.5e7, 8)]
ON_GPU = [("histogram", 2.2e6, 25), ("direct", 1.1e5, 25), ("fourier", 1e7, 8)]


class Job:
    """A gold sphere, cut from its crystal so that no time goes into reading."""

    def __init__(self, bench: Bench, launcher: str, case: tuple[str, float, float], device: str):
        self.bench, self.launcher = bench, launcher.split()
        self.settings: dict[str, object] = {
            "particle.shape": "sphere",
            "particle.diameter": f"{(case[1] / ATOMS_PER_CUBED_DIAMETER) ** (1 / 3):.1f}",
            "q.max": case[2],
            "compute.method": case[0],
            "compute.device": device,
        }
        (bench.folder / "gold.vasp").write_text(GOLD)

    def start(self, ranks: int, name: str = "job", **more: object) -> subprocess.Popen[bytes]:
        """With no ranks, the plain program; `q__max=3` stands for `-s q.max=3`."""
        settings = self.settings | {key.replace("__", "."): value for key, value in more.items()}
        settings |= {"output.intensity": f"{name}.dat", "output.report": f"{name}.json"}
        words = [*self.launcher, "-n", str(ranks)] if ranks else []
        words += [str(self.bench.build / ("debye-mpi" if ranks else "debye")), "--quiet"]
        words += [f"--set={key}={value}" for key, value in settings.items()]
        return subprocess.Popen([*words, "gold.vasp"], cwd=self.bench.folder)

    def run(self, ranks: int, name: str = "job", **more: object) -> Row:
        began = time.perf_counter()
        running = self.start(ranks, name, **more)
        # A broken MPI can hang. Its launcher passes this signal on to the ranks.
        watchdog = Timer(LONGEST_SECONDS, running.terminate)
        watchdog.start()
        status = running.wait()
        watchdog.cancel()
        if status != 0 or time.perf_counter() - began > LONGEST_SECONDS:
            raise RuntimeError(f"the job failed on {ranks} ranks: {self.settings}")
        wall = time.perf_counter() - began
        report: Row = json.loads((self.bench.folder / f"{name}.json").read_text())
        if report["ranks"] != max(ranks, 1):
            raise RuntimeError(f"{self.launcher[0]} is not the launcher of this build's MPI")
        lines = (self.bench.folder / f"{name}.dat").read_text().splitlines()
        values = [float(line.split()[1]) for line in lines if not line.startswith("#")]
        return report | {"wall": wall, "sum": report["seconds"]["sum"], "values": values}


def keep(bench: Bench, row: Row, alone: Row) -> Row:
    """Keeps a row with its largest relative difference from the plain program's."""
    pairs = zip(row["values"], alone["values"], strict=True)
    difference = max(abs(ours / theirs - 1) for ours, theirs in pairs)
    return bench.keep("cluster", row | {"values": None, "difference": difference})


DIFFERENCE: t.Column = (
    "rows differ by",
    lambda row: t.short(row["difference"]) if row["difference"] else "0",
)
ATOMS: t.Column = ("atoms", lambda row: f"{row['atoms']:,}")


def efficiency(bench: Bench, options: argparse.Namespace) -> None:
    cpus = len(os.sched_getaffinity(0))
    atoms = 5e4 * cpus**0.5
    job = Job(bench, options.mpirun, ("histogram", atoms, 25), "cpu")
    alone = job.run(0, compute__threads=1)
    runs = [alone | {"layout": "1 process", "cores": 1}]
    for ranks in sorted({cpus, max(cpus // 2, 2), max(cpus // 4, 2)}):
        runs.append(job.run(ranks, compute__threads=1) | {"layout": "ranks", "cores": ranks})
    runs.append(job.run(0, compute__threads=cpus) | {"layout": "threads", "cores": cpus})
    print_table(
        "Ranks",
        [keep(bench, run, alone) for run in runs],
        ATOMS,
        (
            "on",
            lambda row: row["layout"] if row["cores"] == 1 else "{cores} {layout}".format(**row),
        ),
        ("seconds", lambda row: f"{row['sum']:.3g}"),
        ("whole command", lambda row: f"{row['wall']:.3g}"),
        ("efficiency", lambda row: f"{100 * alone['sum'] / row['sum'] / row['cores']:.0f} %"),
        DIFFERENCE,
    )
    # Virtual cores share caches, power and often a real core, which no program can help.
    part = Job(bench, options.mpirun, ("histogram", 5e4, 25), "cpu")
    one = part.run(0, compute__threads=1)
    with ThreadPoolExecutor(cpus) as pool:
        copies = list(pool.map(lambda k: part.run(0, f"copy{k}", compute__threads=1), range(cpus)))
    ceiling = sum(one["sum"] / copy["sum"] for copy in copies) / cpus
    print(f"\n{cpus} separate jobs at once each run at {100 * ceiling:.0f} % of the speed of one.")


def stop(job: Job, **more: object) -> Row:
    """Sends SIGTERM at the first checkpoint."""
    file = job.bench.folder / "job.ckpt"
    file.unlink(missing_ok=True)
    running = job.start(0, "job", checkpoint__file=file, checkpoint__every=0.2, **more)
    while running.poll() is None and not file.exists():
        time.sleep(0.002)
    began = time.perf_counter()
    running.terminate()
    if running.wait() != 75:
        raise RuntimeError(f"the job ended with {running.returncode}: {job.settings}")
    return {"stop": time.perf_counter() - began, "bytes": file.stat().st_size}


def stops(bench: Bench, options: argparse.Namespace, device: str) -> None:
    shared, resumed = [], []
    threads = {"compute__threads": 1} if device == "cpu" else {}
    for case in ON_GPU if device == "gpu" else ON_CPU:
        job = Job(bench, options.mpirun, case, device)
        alone = job.run(0, "job", **threads)
        if device == "gpu":
            shared.append(keep(bench, job.run(2) | {"alone": alone["sum"]}, alone))
        stopped = stop(job, **threads)
        rest = job.run(2, "job", checkpoint__file="job.ckpt", **threads)
        resumed.append(keep(bench, rest | stopped, alone))
    method: t.Column = ("method", lambda row: row["method"])
    print_table(
        "Two ranks on one GPU",
        shared,
        method,
        ATOMS,
        ("seconds, one process", lambda row: f"{row['alone']:.3g}"),
        ("two ranks", lambda row: f"{row['sum']:.3g}"),
        DIFFERENCE,
    )
    print_table(
        f"Stopped on the {device.upper()}, and resumed on two ranks",
        resumed,
        method,
        ATOMS,
        ("checkpoint, MB", lambda row: f"{row['bytes'] / 1e6:.2g}"),
        ("signal to exit, s", lambda row: f"{row['stop']:.2f}"),
        ("resumed", lambda row: f"{row['resumed']:.2f}"),
        DIFFERENCE,
    )


def cost(bench: Bench, options: argparse.Namespace) -> None:
    """With --large the best of three, taken in turn, as a machine drifts by more than this."""
    job = Job(bench, options.mpirun, ("histogram", 5e4, 25), "cpu")
    ways: dict[str, dict[str, object]] = {
        "none": {},
        "every 600 s": {"checkpoint__file": "job.ckpt"},
        "every 0.25 s": {"checkpoint__file": "job.ckpt", "checkpoint__every": 0.25},
    }
    runs = [
        job.run(0, "job", compute__threads=1, **more) | {"way": way}
        for _ in range(3 if options.large else 1)
        for way, more in ways.items()
    ]
    best = [
        min((run for run in runs if run["way"] == way), key=lambda r: r["wall"]) for way in ways
    ]
    print_table(
        "The cost of checkpoints",
        [keep(bench, run, best[0]) for run in best],
        ATOMS,
        ("checkpoint", lambda row: row["way"]),
        ("whole command, s", lambda row: f"{row['wall']:.3f}"),
    )


def cluster(bench: Bench, options: argparse.Namespace) -> None:
    if not (bench.build / "debye-mpi").exists():
        print("skipped cluster: there is no debye-mpi", file=sys.stderr)
        return
    if options.gpu:
        stops(bench, options, "gpu")
    efficiency(bench, options)
    cost(bench, options)
    if options.large or not options.gpu:
        stops(bench, options, "cpu")


def main(build: str, folder: str, launcher: str = "mpirun") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    bench = Bench(Path(build).resolve(), Path(folder).resolve())
    (bench.folder / "one.xyz").write_text("1\n\nC 0 0 0\n")
    gpu = bench.debye("--describe", "one.xyz", compute__device="gpu").returncode == 0
    cluster(bench, argparse.Namespace(mpirun=launcher, gpu=gpu, large=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
