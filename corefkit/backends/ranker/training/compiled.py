"""A frozen encoder in 8-bit integers, which fills the cache sooner on a CPU."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from corefkit._util import note
from corefkit.backends.ranker.inputs import Layout
from corefkit.backends.ranker.network import Encoder, TunedWeights
from corefkit.backends.ranker.onnx.export import compile_encoder
from corefkit.backends.ranker.onnx.runtime import Graph
from corefkit.backends.ranker.options import EncoderOptions

_FEWEST_TOKENS = 50_000  # that repay compiling


def wants_int8(options: EncoderOptions, encoder: Encoder, tokens: int) -> bool:
    """Whether a training of so many tokens encodes in int8. bfloat16 is nearly as fast."""
    repays = encoder.spec.precision == "float32" and tokens >= _FEWEST_TOKENS
    is_asked = options.precision == "int8" or (options.precision is None and repays)
    return is_asked and options.compile and encoder.device == "cpu"


class Int8Encoder(Encoder):
    """It gives what a saved model's compiled encoder will. If compiling fails, it runs in torch."""

    def __init__(self, encoder: Encoder, tuned: TunedWeights) -> None:
        vars(self).update(vars(encoder))
        self.spec, self._tuned = replace(encoder.spec, precision="int8"), tuned

    @cached_property
    def _graph(self) -> Graph | None:
        """Compile it once a text is missing from the cache."""
        exact = Encoder(self.spec, "float32", "cpu", self._tuned)
        # The exporter and the runtime have many kinds of error.
        with suppress(Exception), TemporaryDirectory() as folder:
            path = Path(folder, "encoder.onnx")
            if compile_encoder(path, exact, in_int8=True, apart=False):
                return Graph(path)
        note("This encoder does not work in int8 here, so it runs in torch.")
        return None

    def run(
        self, layouts: Sequence[Layout], before: Callable[[list[int]], None] = lambda _: None
    ) -> Iterator[Tensor]:
        if not self._graph:
            yield from super().run(layouts, before)
            return
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            states = pool.map(self._graph, (np.array(w) for each in layouts for w in each.windows))
            for layout in layouts:
                yield torch.from_numpy(np.stack([next(states) for _ in layout.windows]))
