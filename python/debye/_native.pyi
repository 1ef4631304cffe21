from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.float64]
Outcome: TypeAlias = tuple[int, str]
Task: TypeAlias = Literal["read", "describe", "run", "validate", "write"]

def about() -> tuple[str, str, list[tuple[str, str | None, str, str, list[str]]]]: ...
def create() -> object: ...
def set_text(job: object, name: str, value: str | None, /) -> Outcome: ...
def set_numbers(job: object, name: str, numbers: Numbers, /) -> Outcome: ...
def set_strings(job: object, name: str, strings: tuple[bytes, ...], /) -> Outcome: ...
def set_batch(
    job: object,
    phase: str | None,
    count: int,
    members: tuple[tuple[object, ...], ...],
    cells: Numbers | None,
    are_frames: bool,
    /,
) -> Outcome: ...
def set_curves(
    job: object, name: str, curves: tuple[tuple[Numbers, Numbers, Numbers | None], ...], /
) -> Outcome: ...
def move_atoms(job: object, xyz: Numbers, cell: Numbers | None, /) -> Outcome: ...
def set_data(
    job: object, x: Numbers | None, y: Numbers | None, sigma: Numbers | None, /
) -> Outcome: ...
def ask_for(job: object, name: str, wanted: bool, /) -> Outcome: ...
def work(
    job: object,
    task: Task,
    progress: Callable[[float], object] | None,
    path: bytes,
    seconds: float,
    /,
) -> tuple[Outcome, bytes]: ...
def gradient(
    job: object,
    name: str,
    progress: Callable[[float], object] | None,
    weights: Numbers,
    count: int,
    positions: Numbers | None,
    occupancy: Numbers | None,
    biso: Numbers | None,
    /,
) -> tuple[Outcome, bytes, int]: ...
def on_arrays(
    job: object, name: str, is_single: bool, gpu: int, stream: int, /, *counts_and_addresses: int
) -> tuple[Outcome, bytes]: ...
def table(job: object, name: str, frame: int, /) -> dict[str, bytearray] | None: ...
def frame_count(job: object, /) -> int: ...
def copy_frames(job: object, name: str, column: int, values: Numbers, /) -> Outcome: ...
def text(
    job: object, output: Literal["plot", "particle"], phase: str | None, /
) -> tuple[Outcome, bytes]: ...
def report(job: object, /) -> str | None: ...
