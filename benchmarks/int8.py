"""Linear layers in 8-bit integers within a network in torch, on ONNX Runtime's kernel.

They let the peer run as fast as it can. torch's own `quantize_dynamic` is deprecated, and
torchao's kernel is very slow without AVX-512.
"""

import weakref
from collections.abc import Callable

import numpy as np
import torch
from onnx import numpy_helper, parser
from torch import Tensor, nn

from corefkit.backends.ranker.onnx.operators import swap, typical_inputs

_ZERO = 128  # activations are unsigned
# Added to a float32, this rounds it, and leaves the result, above _ZERO, in its lowest byte.
_ROUNDER = 2.0**23 + _ZERO
_PRODUCT = """
<ir_version: 9, opset_import: ["com.microsoft": 1]>
product (uint8[tokens, inputs] rows) => (float[tokens, outputs] products) {
    products = com.microsoft.MatMulIntegerToFloat(rows, weights, one, scales, zero)
}"""


def has_vnni() -> bool:
    return any(map(torch.cpu.get_capabilities().get, ["avx512_vnni", "avx_vnni"]))


class Quantiser:
    """For one input, which several layers may share, as attention's three do.

    `centre` is a typical input. Taking it away tames the few dimensions that are always huge.
    """

    def __init__(self, centre: Tensor) -> None:
        self.centre = centre
        self._input: weakref.ref[Tensor] | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The integers (tokens, width), and what one is worth (tokens, 1)."""
        if self._input is None or self._input() is not inputs:
            rows = inputs.flatten(end_dim=-2) - self.centre
            largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
            self._steps = largest.clamp_(min=1e-12) / 127
            rows.mul_(self._steps.reciprocal()).add_(_ROUNDER)
            self._integers = rows.view(torch.int32).to(torch.uint8)
            self._input = weakref.ref(inputs)
        return self._integers, self._steps


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, quantiser: Quantiser) -> None:
        super().__init__()
        self.quantiser = quantiser
        self.offset = nn.functional.linear(quantiser.centre, weight, bias)
        # Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow.
        largest = 127 if has_vnni() else 63
        scales = weight.abs().amax(1).clamp(min=1e-12) / largest
        import onnxruntime  # after corefkit, which switches its telemetry off

        constants = {
            "weights": (weight.T / scales).round().to(torch.int8).numpy(), "scales": scales.numpy(),
            "one": np.array(1, np.float32), "zero": np.array(_ZERO, np.uint8),
        }  # fmt: skip
        model = parser.parse_model(_PRODUCT)
        model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = torch.get_num_threads()
        settings.enable_mem_pattern = settings.enable_cpu_mem_arena = False
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._product = onnxruntime.InferenceSession(model.SerializeToString(), settings)

    def forward(self, inputs: Tensor) -> Tensor:
        integers, steps = self.quantiser(inputs)
        products = torch.from_numpy(self._product.run(None, {"rows": integers.numpy()})[0])
        outputs = torch.addcmul(self.offset, products, steps, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


@torch.no_grad()
def quantise(network: nn.Module, run: Callable[[], object]) -> None:
    """Replace each linear layer that `run` sends tokens through."""
    inputs = typical_inputs(network, run)
    quantisers = {id(each): Quantiser(each.mean((0, 1))) for each in inputs.values()}
    new = {old: Int8Linear(old.weight, old.bias, quantisers[id(x)]) for old, x in inputs.items()}
    swap(network, new)
