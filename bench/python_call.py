"""Times one call of the installed Python package on 100 atoms, as an optimiser would make it."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np

import debye


def report(name: str, call: Callable[[], object]) -> None:
    times = timeit.repeat(call, number=1, repeat=300)
    print(f"| {name} | {1e3 * statistics.median(times):.2f} | {1e3 * min(times):.2f} |")


def main() -> None:
    xyz = np.random.default_rng(1).uniform(0, 12, (100, 3))
    gold, ceria = (["Au"] * 100, xyz), (["Ce", "O", "O", "O"] * 25, xyz)
    q, fine, r = np.linspace(0.5, 25, 500), np.linspace(0.5, 25, 2451), np.linspace(0, 20, 1001)
    job = debye.Job(gold, q=q)

    def move_and_run() -> object:
        job.move(xyz)
        job.run()
        return job.table()

    print("| call on 100 atoms | median, ms | least, ms |\n|---|---|---|")
    report("intensity, 500 q", lambda: debye.intensity(gold, q))
    report("intensity, 2,451 q", lambda: debye.intensity(gold, fine))
    report("intensity, 500 q, two species", lambda: debye.intensity(ceria, q))
    report("intensity, 2,451 q, two species", lambda: debye.intensity(ceria, fine))
    report("Job.move, run and table, 500 q", move_and_run)
    report("pdf, 1,001 r", lambda: debye.pdf(gold, r))


if __name__ == "__main__":
    main()
