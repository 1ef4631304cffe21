"""The steps that have made a job what it is, so that a pickle can make it again."""

import hashlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from debye._errors import InputError
from debye._settings import Step

# These replace all that the last one of them did.
_WHOLE = ("atoms", "data", "positions", "cells")


def _copy(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    is_nested = isinstance(value, tuple) and value and not isinstance(value[0], bytes)
    return tuple(map(_copy, value)) if is_nested else value


def _digest(path: bytes) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


class History:
    """It does not grow in a loop: of one setting it has the first step, which may have added an
    entry to a list, and the last."""

    def __init__(self) -> None:
        self._steps: dict[tuple[str, bool], Step] = {}
        self._run_file: tuple[bytes, str | None] | None = None

    def add(self, step: Step) -> None:
        if step.key == "atoms":
            self._steps.pop(("positions", False), None)
            self._steps.pop(("cells", False), None)
        place = (step.key, step.key not in _WHOLE and (step.key, False) in self._steps)
        self._steps.pop(place, None)
        self._steps[place] = step._replace(arguments=_copy(step.arguments))

    def add_run_file(self, path: bytes) -> None:
        self._run_file = (os.path.abspath(path), _digest(path))

    def run_file(self) -> bytes | None:
        if self._run_file is None:
            return None
        path, digest = self._run_file
        if digest is None or _digest(path) != digest:
            raise InputError(
                f"the job was made from the run file {os.fsdecode(path)}, which is gone or has "
                "changed; create the job again"
            )
        return path

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps.values())
