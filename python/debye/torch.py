"""I, S and G as differentiable functions of PyTorch tensors.

`labels` are as for a debye.Structure, or are a Structure, whose positions are then replaced.
`positions` has the shape (n, 3) or (b, n, 3), and the result has its type and device. `occupancy`
and `biso` are differentiable too: one number, one for each atom, or a row for each member. Any
setting may follow. For float64, compute.tolerance is 1e-9 unless it is set.

Tensors on a CUDA device stay there, and the work is done on the current stream. There are no second
derivatives.
"""

from __future__ import annotations

from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]

from debye._differentiable import HAS_CUDA, Atoms, Curve, Curves, Place, variables
from debye._errors import InputError

__all__ = ["intensity", "pdf", "structure_factor"]


def _run(curve: Curve, by: Any, tensors: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    like = tensors[-1]
    dtype = torch.float64 if like.dtype == torch.float64 else torch.float32
    place, device = Place(dtype == torch.float32), torch.device("cpu")
    if like.is_cuda and HAS_CUDA and torch.version.cuda:
        device = like.device
        place = Place(place.is_single, device.index, torch.cuda.current_stream(device).cuda_stream)
    arrays = [tensor.detach().to(device, dtype).resolve_neg().contiguous() for tensor in tensors]
    shapes = [tuple(array.shape) for array in arrays]
    found = [torch.empty(shape, dtype=dtype, device=device) for shape in curve.results(by, shapes)]
    curve.run(by, place, shapes, *([each.data_ptr() for each in part] for part in (arrays, found)))
    return tuple(result.to(like) for result in found)


class _Operation(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Takes a curve, the names to differentiate by or else none, and tensors with the same leading
    axes. With names, the first tensor is the weights, and the results are the derivatives."""

    @staticmethod
    def forward(curve: Curve, by: Any, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return _run(curve, by, tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.curve, ctx.by, *tensors = inputs
        ctx.save_for_backward(*tensors)

    @staticmethod
    def backward(ctx: Any, *weights: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if ctx.by:
            raise NotImplementedError("debye.torch has no second derivatives")
        names = ctx.curve.names
        by = tuple(name for i, name in enumerate(names) if ctx.needs_input_grad[2 + i])
        found = dict(zip(by, _apply(ctx.curve, by, *weights, *ctx.saved_tensors), strict=True))
        return None, None, *(found.get(name) for name in names)

    @staticmethod
    def vmap(info: Any, in_dims: Any, curve: Curve, by: Any, *tensors: torch.Tensor) -> Any:
        stacked = [
            tensor.expand(info.batch_size, *tensor.shape) if at is None else tensor.movedim(at, 0)
            for tensor, at in zip(tensors, in_dims[2:], strict=True)
        ]
        found = _apply(curve, by, *stacked)
        return found, (0,) * len(found)


_apply: Any = _Operation.apply


def _evaluate(
    table: str,
    labels: Atoms,
    axis: tuple[str, object],
    arrays: tuple[Any, Any, Any],
    settings: dict[str, Any],
) -> torch.Tensor:
    positions, (axis_name, points) = arrays[0], axis
    if not (isinstance(positions, torch.Tensor) and positions.is_floating_point()):
        raise InputError("the positions must be a tensor of a floating type")
    if isinstance(points, torch.Tensor):
        if points.requires_grad:
            raise InputError(f"there is no gradient by {axis_name}; detach it")
        points = points.tolist()
    given = variables(*arrays)
    for name, array in [*given.items()][1:]:
        if isinstance(array, torch.Tensor) and array.device != positions.device:
            raise InputError(
                f"{name} is on {array.device}, and the positions on {positions.device}"
            )
        tensor = torch.as_tensor(array, dtype=positions.dtype, device=positions.device)
        given[name] = tensor.expand(positions.shape[:-1])
    is_double = positions.dtype == torch.float64
    curve = Curve(
        table, labels, (axis_name, points), [*given], tuple(positions.shape), is_double, settings
    )
    found: torch.Tensor = _apply(curve, (), *given.values())[0]
    return found


# torch.compile calls them as they are, between the graphs that it makes.
_disable: Any = torch.compiler.disable
_curves: Curves[torch.Tensor] = Curves(_disable(_evaluate))
intensity, structure_factor, pdf = _curves.intensity, _curves.structure_factor, _curves.pdf
