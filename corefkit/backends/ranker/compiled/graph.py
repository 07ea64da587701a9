"""One graph in ONNX Runtime, as a function of arrays."""

from pathlib import Path
from typing import Any

import onnxruntime

_ONLY_FATAL = 4  # errors are raised, and need not be printed too
_SLOWER_FUSED = ["SkipLayerNormFusion"]  # its kernel takes four times as long as the two it joins


class Graph:
    """With `pooling` it keeps the memory that it has used, for its next run."""

    def __init__(self, source: Path | bytes, threads: int = 1, *, pooling: bool = True) -> None:
        onnxruntime.disable_telemetry_events()
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = threads, _ONLY_FATAL
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.enable_mem_pattern = False  # it would keep a plan for each length of text
        settings.enable_cpu_mem_arena = pooling
        self._session = onnxruntime.InferenceSession(
            source, settings, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSED
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *arrays: Any) -> Any:
        """Its output, or a list of them."""
        outputs = self._session.run(None, dict(zip(self._inputs, arrays, strict=True)))
        return outputs if len(outputs) > 1 else outputs[0]
