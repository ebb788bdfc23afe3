"""A frozen linear layer on a CPU, in the fastest number format that the processor has."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from hybrid_finetune import hardware

Product = Callable[[Tensor], Tensor]
_ROWS = 1024  # the batch that oneDNN lays the weights out for
_LEVELS = 126  # one short of int8's range, as bf16 may round a step down


def _steps(x: Tensor) -> Tensor:
    """Each row's quantisation step. Floats without their sign sort as their bits do, and integers are faster."""
    bits = torch.int16 if x.element_size() == 2 else torch.int32
    largest = (x.view(bits) & torch.iinfo(bits).max).amax(1, keepdim=True).view(x.dtype)
    return largest.clamp_(min=1e-30) / _LEVELS


def _int8(weight: Tensor, bias: Tensor) -> Product:
    """Each output channel and each token has a scale of its own, so no token depends on its batch."""
    steps = _steps(weight)
    packed = torch.ops.onednn.qlinear_prepack(
        (weight / steps).round_().to(torch.int8), [_ROWS, weight.shape[1]]
    )
    scales, zeros = steps[:, 0].float(), torch.zeros(len(weight), dtype=torch.long)
    bias = bias.to(hardware.dtype())

    def product(x: Tensor) -> Tensor:
        step = _steps(x)
        # oneDNN's fast kernels take their input unsigned, with zero at 128.
        unsigned = (x / step).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, packed, scales, zeros, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(bias, y, step, out=y)

    return product


def product(weight: Tensor, bias: Tensor, sample: Tensor | None = None) -> Product:
    """`x @ weight.T + bias`. `sample` is a typical `x`.

    A few of an encoder's channels are twenty times the size of the rest, and would leave those no int8
    levels. So each channel is centred, and a large one hands half of its size to the weights (SmoothQuant).
    """
    dtype = hardware.dtype()
    if not hardware.prefers_int8():
        packed, bias = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), _ROWS), bias.to(dtype)
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "none")
    if sample is None:
        return _int8(weight, bias)
    centre, spread = sample.float().mean(0), sample.float().std(0)
    shrink = (spread.mean() / spread).clamp(max=1).sqrt().nan_to_num(1).to(dtype)
    shift = (-centre * shrink).to(dtype)
    weight = weight.float() / shrink
    inner = _int8(weight, bias - weight @ shift.float())
    return lambda x: inner(torch.addcmul(shift, x, shrink))


class Adapted(torch.autograd.Function):
    """A frozen product plus LoRA's `x @ down.T @ up.T`. `back` is the product with the transposed weights."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, down: Tensor, up: Tensor, ahead: Product, back: Product) -> Tensor:
        low = F.linear(x, down)
        ctx.save_for_backward(x, low, down, up)
        ctx.back = back
        return ahead(x).addmm_(low, up.T)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (x, low, down, up), grad = ctx.saved_tensors, grads[0].contiguous()
        inner = grad @ up
        onward = ctx.back(grad).addmm_(inner, down) if ctx.needs_input_grad[0] else None
        return onward, inner.T @ x, (low.T @ grad).T, None, None
