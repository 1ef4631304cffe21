"""I, S and G as differentiable functions of JAX arrays, which work under jit and vmap.

The arguments are those of debye.torch. The axis and the settings must be known when a function is
traced, so they cannot be arguments of one that is compiled, unless they are static.

Arrays on a CUDA device stay there. There is no forward mode, and there are no second derivatives.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import jax  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from jax.experimental.buffer_callback import (  # type: ignore[import-not-found, unused-ignore]
    buffer_callback,
)

from debye._differentiable import HAS_CUDA, Atoms, Curve, Curves, Place, variables
from debye._errors import InputError

__all__ = ["intensity", "pdf", "structure_factor"]


def _on_host(curve: Curve, by: Any, *given: Any) -> list[Any]:
    arrays = [np.ascontiguousarray(array) for array in given]
    shapes, dtype = [array.shape for array in arrays], arrays[-1].dtype
    found = [np.empty(shape, dtype) for shape in curve.results(by, shapes)]
    addresses = ([each.ctypes.data for each in part] for part in (arrays, found))
    curve.run(by, Place(dtype == np.float32), shapes, *addresses)
    return found


def _on_gpu(curve: Curve, by: Any, context: Any, found: Any, *arrays: Any) -> None:
    place = Place(arrays[-1].dtype == np.float32, arrays[-1].__dlpack_device__()[1], context.stream)
    addresses = (
        [each.__cuda_array_interface__["data"][0] for each in part] for part in (arrays, found)
    )
    curve.run(by, place, [tuple(array.shape) for array in arrays], *addresses)


def _run(curve: Curve, by: Any, *given: Any) -> list[Any]:
    """Under vmap, all the arrays of the callbacks gain a leading axis."""
    like = given[-1].dtype
    dtype = np.float64 if like == np.float64 else np.float32
    arrays = [array.astype(dtype) for array in given]
    describe: Any = jax.ShapeDtypeStruct
    results = [describe(shape, dtype) for shape in curve.results(by, [a.shape for a in arrays])]
    on_host = partial(
        jax.pure_callback, partial(_on_host, curve, by), results, vmap_method="broadcast_all"
    )
    on_gpu = buffer_callback(partial(_on_gpu, curve, by), results, vmap_method="broadcast_all")
    choose: Any = jax.lax.platform_dependent
    found = choose(*arrays, cuda=on_gpu, default=on_host) if HAS_CUDA else on_host(*arrays)
    return [result.astype(like) for result in found]


def _values(curve: Curve, *arrays: Any) -> Any:
    return _run(curve, (), *arrays)[0]


def _forward(curve: Curve, *inputs: Any) -> tuple[Any, Any]:
    # What is kept for the way back can have only arrays for its values, so the names are keys.
    arrays = [given.value for given in inputs]
    by = {name: () for name, given in zip(curve.names, inputs, strict=True) if given.perturbed}
    return _values(curve, *arrays), (arrays, by)


def _backward(curve: Curve, kept: Any, weights: Any) -> tuple[Any, ...]:
    arrays, by = kept
    if isinstance(weights, jax.custom_derivatives.SymbolicZero):
        return (None,) * len(arrays)
    found = dict(zip(by, _run(curve, [*by], weights, *arrays), strict=True))
    return tuple(found.get(name) for name in curve.names)


def _evaluate(
    table: str,
    labels: Atoms,
    axis: tuple[str, object],
    arrays: tuple[Any, Any, Any],
    settings: dict[str, Any],
) -> Any:
    if isinstance(axis[1], jax.core.Tracer):
        raise InputError(f"{axis[0]} is traced, and must be a constant such as a NumPy array")
    positions = jax.numpy.asarray(arrays[0])
    if not jax.numpy.issubdtype(positions.dtype, jax.numpy.floating):
        raise InputError("the positions must be an array of a floating type")
    given = variables(positions, *arrays[1:])
    for name, array in [*given.items()][1:]:
        typed = jax.numpy.asarray(array, positions.dtype)
        given[name] = jax.numpy.broadcast_to(typed, positions.shape[:-1])
    curve = Curve(
        table, labels, axis, [*given], positions.shape, positions.dtype == np.float64, settings
    )
    function: Any = jax.custom_vjp(partial(_values, curve))
    function.defvjp(partial(_forward, curve), partial(_backward, curve), symbolic_zeros=True)
    return function(*given.values())


_curves: Curves[jax.Array] = Curves(_evaluate)
intensity, structure_factor, pdf = _curves.intensity, _curves.structure_factor, _curves.pdf
