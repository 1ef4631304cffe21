"""Drives the timing program and the command line, and prints what they measure as tables."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
GOLD = EXAMPLES / "gold.cif"

Row = dict[str, Any]
Column = tuple[str, Callable[[Row], str]]


@dataclass
class Bench:
    """The programs to time, and all that has been measured with them."""

    build: Path
    folder: Path
    rows: list[Row] = field(default_factory=list)

    def time(self, section: str, cases: Iterable[str]) -> list[Row]:
        """Run cases of time_sum, in one process, and return those that could be run.

        Each is kept as it ends, so a run that is stopped loses only the last.
        """
        with tempfile.TemporaryFile("w+") as listed:
            listed.writelines(f"{case}\n" for case in cases)
            listed.seek(0)
            program = [self.build / "bench" / "time_sum"]
            with subprocess.Popen(
                program, stdin=listed, stdout=subprocess.PIPE, text=True, cwd=self.folder
            ) as running:
                rows = map(json.loads, running.stdout or ())
                return [self.keep(section, row) for row in rows if "failed" not in row]

    def keep(self, section: str, row: Row) -> Row:
        row = row | {"section": section}
        self.rows.append(row)
        with (self.folder / "results.jsonl").open("a") as file:
            print(json.dumps(row), file=file)
        return row

    def write_system(self, name: str, case: str) -> Path:
        """Write NAME.xyz and NAME.truth, and return the first."""
        self.time("", [f"{case} write={name}"])
        return self.folder / f"{name}.xyz"

    def debye(self, *words: str | Path, **settings: object) -> subprocess.CompletedProcess[str]:
        """Run the program; `q__max=3` stands for `-s q.max=3`."""
        sets = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
        command: list[str | Path] = [self.build / "debye", "--quiet", *sets, *words]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, check=False)

    def time_peer(self, python: str, peer: str, setting: str, like: Row, *rest: str) -> Row:
        """Empty when the peer is not installed, or fails."""
        script = Path(__file__).with_name("peers.py")
        words = [peer, setting, str(self.folder / "peer.xyz"), str(like["threads_used"]), *rest]
        done = subprocess.run([python, script, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(f"skipped {peer}: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
            return {}
        found = json.loads(done.stdout.splitlines()[-1])
        return self.keep(like["section"], like | found | {"used": peer, "tolerance": setting})

    def has_gpu(self) -> bool:
        system = self.write_system("tiny", "atoms=20 truth=none")
        return self.debye("--describe", system, compute__device="gpu").returncode == 0


def cpu_seconds() -> float:
    """The user and system time of all the commands that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def pairs(row: Row) -> float:
    return float(row["count"] * (row["count"] - 1) / 2)


def short(value: float, digits: int = 2) -> str:
    """1.4e12 rather than 1.4e+12."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def system_name(row: Row) -> str:
    notes = [
        f"{row['species']} species" if row["species"] != "1" else "",
        f"{100 * float(row['dopant']):g} % dopant" if row["dopant"] != "0" else "",
        f"{row['shared_kb']} KB of shared memory" if row["shared_kb"] != "0" else "",
        "uneven axis" if row["uneven"] != "0" else "",
        f"{float(row['gpu_memory']) / 1e9:g} GB card" if row["gpu_memory"] != "0" else "",
    ]
    return ", ".join([row["shape"], *filter(None, notes)])


def device_name(row: Row) -> str:
    threads = f", {row['threads_used']} thread{'s' * (row['threads_used'] > 1)}"
    return str(row["processor"]) + (threads if row["on"] == "cpu" else "")


SYSTEM: Column = ("system", system_name)
ATOMS: Column = ("atoms", lambda row: f"{row['count']:,}")
Q_MAX: Column = ("q.max", lambda row: str(row["q_max"]))
METHOD: Column = ("method", lambda row: row["used"])
DEVICE: Column = ("on", device_name)
TOLERANCE: Column = ("tolerance", lambda row: row["tolerance"])
SECONDS: Column = ("seconds", lambda row: f"{row['seconds']:.3g}")
PAIR_RATE: Column = ("pairs/s", lambda row: short(pairs(row) / row["seconds"], 3))
TERM_RATE: Column = (
    "terms/s",
    lambda row: short(pairs(row) * int(row["q_count"]) / row["seconds"], 3),
)
ERROR: Column = ("error", lambda row: short(row["error"]) if "error" in row else "not measured")
ESTIMATE: Column = ("estimate", lambda row: short(row["estimate"]) if row["estimate"] else "none")
JOB: Column = ("job", lambda row: row["name"])
WALL: Column = ("seconds", lambda row: f"{row['wall']:.3g}")
CPU: Column = ("seconds of CPU", lambda row: f"{row['cpu']:.3g}")
MEMORY: Column = ("MB", lambda row: f"{row['peak_bytes'] / 1e6:.0f}")
RESULT: Column = ("result", lambda row: row["found"])


def print_table(title: str, rows: list[Row], *columns: Column) -> None:
    if not rows:
        return
    lines = [[name for name, _ in columns], ["---"] * len(columns)]
    lines += [[show(row) for _, show in columns] for row in rows]
    print(f"\n## {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
