"""A training as it stood after its last epoch, in one file of the cache that appears whole."""

import json
from contextlib import suppress
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from corefkit._util import checkpoint_folder, staged
from corefkit.backends.ranker.saved_ranker import Epoch
from corefkit.errors import CorefkitError, warn

Weights = dict[str, Tensor]


class Progress(NamedTuple):
    history: list[Epoch]
    averaged: Weights
    best: Weights


class Checkpoint:
    def __init__(self, key: str) -> None:
        """`key` is a hash of all that determines the training."""
        self._path = checkpoint_folder() / f"{key}.safetensors"

    def write(self, model: nn.Module, optimiser: Optimizer, progress: Progress) -> None:
        parts = {
            "current": model.state_dict(),
            "averaged": progress.averaged,
            "best": progress.best,
            **optimiser.state_dict()["state"],  # by the number of the parameter
        }
        tensors = {
            f"{part}/{name}": value.cpu().contiguous()
            for part, weights in parts.items()
            for name, value in weights.items()
        }
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with staged(self._path) as draft:
                save_file(tensors, draft, {"history": json.dumps(progress.history)})
        except (OSError, SafetensorError, CorefkitError):
            warn(f"no checkpoint can be written in {self._path.parent}. Is the disk full?")

    def resume(self, model: nn.Module, optimiser: Optimizer) -> Progress | None:
        """Put both back as they were. None if there is no checkpoint, or it is damaged."""
        parts: dict[str, Weights] = {}
        try:
            with safe_open(self._path, "pt") as file:
                history = [Epoch(*each) for each in json.loads(file.metadata()["history"])]
            for key, value in load_file(self._path).items():
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = value.clone()
        except (OSError, SafetensorError):
            return None
        model.load_state_dict(parts["current"])
        moments = {int(part): weights for part, weights in parts.items() if part.isdecimal()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        device = next(model.parameters()).device
        averaged = {name: value.to(device) for name, value in parts["averaged"].items()}
        return Progress(history, averaged, parts["best"])

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
