"""Modules that stand in for torch's own while a network is exported. They cannot be run."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

_LARGEST = 63  # without VNNI, pairs of products are added in 16 bits, which 127 would overflow


class _Int8Linear(nn.Module):
    """A linear layer whose weights and input are rounded, given some input that is `typical`.

    A few huge dimensions would set the scale of that rounding. So the input is first centred, and
    half of such a dimension's size is moved into the weights.
    """

    def __init__(self, linear: nn.Linear, typical: Tensor) -> None:
        super().__init__()
        centre = typical.mean((0, 1))
        reach = (typical - centre).abs().amax((0, 1))
        shrinking = 1 / (reach / reach.median().clamp(min=1e-6)).clamp(min=1).sqrt()
        weights = linear.weight.T / shrinking[:, None]
        scales = weights.abs().amax(0).clamp(min=1e-20) / _LARGEST
        integers = (weights * scales.reciprocal()).round().to(torch.int8).contiguous()
        self.centre, self.shrinking = nn.Buffer(centre), nn.Buffer(shrinking)
        self.integers, self.scales = nn.Buffer(integers), nn.Buffer(scales)
        self.offset = nn.Buffer(linear(centre))
        self.weight = nn.Buffer(centre[:1].clone())  # T5 asks for its type

    def forward(self, inputs: Tensor) -> Tensor:
        tamed = (inputs - self.centre) * self.shrinking
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (tamed, self.integers, self.scales, None, self.offset),
            dtype=inputs.dtype, shape=(*inputs.shape[:-1], len(self.scales)), version=1,
        )  # fmt: skip


class _HalfEmbedding(nn.Module):
    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.table = nn.Buffer(embedding.weight.half())

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.table).float()


@torch.no_grad()
def shrink(network: nn.Module, run: Callable[[], object]) -> Callable[[], None]:
    """Put its linear layers in int8, and its subwords' vectors in float16. Returns the undoing."""
    new: dict[nn.Module, nn.Module] = {
        layer: _Int8Linear(layer, inputs) for layer, inputs in typical_inputs(network, run).items()
    }
    if type(subwords := network.get_input_embeddings()) is nn.Embedding:  # type: ignore[operator]
        new[subwords] = _HalfEmbedding(subwords)
    swap(network, new)
    return lambda: swap(network, {replacement: old for old, replacement in new.items()})


def typical_inputs(network: nn.Module, run: Callable[[], object]) -> dict[Any, Tensor]:
    """Find the linear layers that `run` sends tokens through, each with what it gets."""
    inputs: dict[Any, Tensor] = {}

    def watch(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
        if arguments[0].dim() == 3:  # the pooler sees one token, and is not used
            inputs[layer] = arguments[0]

    with ExitStack() as hooks:
        for layer in network.modules():
            if type(layer) is nn.Linear:
                hooks.enter_context(layer.register_forward_pre_hook(watch))
        run()
    return inputs


def swap(network: nn.Module, replacements: Mapping[Any, nn.Module]) -> None:
    """Put other modules in the place of some within a network."""
    for name, module in list(network.named_modules()):
        if module in replacements:
            network.set_submodule(name, replacements[module])


class OnnxLstm(nn.Module):
    """An LSTM of any length. torch's exporter would fix the length of its own."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.hidden = lstm.hidden_size

        def both(name: str, layer: int) -> Tensor:
            """Stack both directions' weights, with the gates in ONNX's order."""
            own = [getattr(lstm, f"{name}_l{layer}{way}").detach() for way in ("", "_reverse")]
            return torch.unflatten(torch.stack(own), 1, (4, -1))[:, [0, 3, 1, 2]].flatten(1, 2)

        self.layers = nn.ModuleList()
        for n in range(lstm.num_layers):
            biases = torch.cat([both("bias_ih", n), both("bias_hh", n)], dim=1)
            self.layers.append(
                nn.ParameterList([both("weight_ih", n), both("weight_hh", n), biases])
            )

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        settings: dict[str, Any] = {"direction": "bidirectional", "hidden_size": self.hidden}
        for weights in self.layers:
            tokens = torch.onnx.ops.symbolic(
                "LSTM", (tokens[:, None], *weights), settings,  # type: ignore[misc]
                dtype=tokens.dtype, shape=(tokens.shape[0], 2, 1, self.hidden),
            ).flatten(1)  # fmt: skip
        return (tokens,)
