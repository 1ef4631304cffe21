"""Hands Python values to the library as settings. The library alone knows which there are."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from debye import _native
from debye._errors import InputError, check
from debye._structure import numbers

_AXES = ("q", "r", "two_theta")


def is_text(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_list_of(value: Any, kind: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (
        isinstance(value, np.ndarray) and value.dtype.kind in "UO" and value.ndim == 1
    )
    return is_list and len(value) > 0 and all(isinstance(item, kind) for item in value)


def flatten(settings: Mapping[str, Any], group: str = "") -> Iterator[tuple[str, Any]]:
    """Both q={"max": 5} and q__max=5 become ("q.max", 5), and q=[1, 2] becomes q.values."""
    for key, value in settings.items():
        name = group + str(key).replace("__", ".")
        if isinstance(value, Mapping) and value:
            yield from flatten(value, name + ".")
        elif name in _AXES and not isinstance(value, Mapping):
            yield name + (".file" if is_text(value) else ".values"), value
        else:
            yield name, value


def _as_run_file(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        fields = (f"{key} = {_as_run_file(name, item)}; " for key, item in value.items())
        return "{ " + "".join(fields) + "}"
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if is_text(value):
        return '"' + os.fsdecode(value).replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, list | tuple) or np.ndim(value) > 0:
        return "( " + ", ".join(_as_run_file(name, item) for item in value) + " )"
    return repr(float(numbers(value, name)))


def assign(job: object, name: str, value: Any) -> None:
    if value is None:
        check(_native.set_text(job, name, None))
    elif is_text(value) or is_list_of(value, str | os.PathLike):
        texts = [value] if is_text(value) else value
        check(_native.set_strings(job, name, tuple(os.fsencode(text) for text in texts)))
    elif (
        isinstance(value, bool | np.bool_ | Mapping)
        or is_list_of(value, Mapping)
        or (isinstance(value, list | tuple) and not value)
    ):
        check(_native.set_text(job, name, _as_run_file(name, value)))
    else:
        array = numbers(value, name)
        if array.ndim > 1:
            raise InputError(f"{name} must be a flat list, and has the shape {array.shape}")
        check(_native.set_numbers(job, name, array))
