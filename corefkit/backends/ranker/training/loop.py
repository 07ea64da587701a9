"""The training loop. It knows nothing of coreference: only steps, losses and a score on dev."""

import math
import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import get_ema_multi_avg_fn

from corefkit._util import note, track
from corefkit.backends.ranker.options import TrainingOptions
from corefkit.backends.ranker.saved_ranker import Epoch
from corefkit.backends.ranker.training.checkpoint import Checkpoint, Progress, Weights

_FEWEST_EPOCHS, _USUAL_EPOCHS, _MOST_EPOCHS = 6, 15, 30
_FEWEST_STEPS, _MOST_STEPS = 1000, 3500
_WARM_UP_SHARE = 0.03
_GRADIENT_LIMIT = 5.0


class Step(NamedTuple):
    loss: Callable[[], Tensor]
    tokens: int


class Outcome(NamedTuple):
    history: list[Epoch]
    fault: str | None  # why it stopped short, and the fix


class _NotFiniteError(Exception):
    pass


class Trainer:
    """An epoch's randomness comes from its number, so resuming a training changes nothing."""

    def __init__(
        self,
        head: nn.Module,
        encoder: nn.Module,
        steps: Sequence[Step],
        options: TrainingOptions,
        seed: int,
    ) -> None:
        self.model = nn.ModuleDict({"head": head, "encoder": encoder})
        self.steps, self.options, self.seed = steps, options, seed
        self.total = options.steps or len(steps) * (options.epochs or _epochs(len(steps)))
        self.epochs = math.ceil(self.total / len(steps))
        rates = {head: options.learning_rate, encoder: options.encoder_learning_rate}
        groups = [{"params": list(part.parameters()), "lr": rate} for part, rate in rates.items()]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=options.weight_decay, fused=True)

    def train(self, evaluate: Callable[[], float], checkpoint: Checkpoint) -> Outcome:
        """Leaves the weights as they were after the best epoch on dev."""
        progress = checkpoint.resume(self.model, self.optimiser)
        if progress:
            note(f"Going on from the checkpoint of epoch {len(progress.history)}.")
        history, averaged, best = progress or Progress([], self._weights(), {})
        fault = None
        try:
            while len(history) < self.epochs and not self._has_stalled(history):
                started, number = time.perf_counter(), len(history) + 1
                loss = self._epoch(number, averaged)
                current = self._weights()
                self.model.eval().load_state_dict(averaged)
                score = evaluate()
                if all(score >= epoch.dev_conll for epoch in history):
                    best = self._weights()
                self.model.load_state_dict(current)
                history.append(Epoch(round(loss, 5), score))
                checkpoint.write(self.model, self.optimiser, Progress(history, averaged, best))
                note(
                    f"Epoch {number}/{self.epochs}: loss {loss:.4f}, dev CoNLL F1 "
                    f"{100 * score:.1f}, {time.perf_counter() - started:.0f} s"
                )
        except (_NotFiniteError, MemoryError, RuntimeError) as error:
            fault = fault_of(error, f"in epoch {len(history) + 1}")
        self.optimiser.zero_grad()
        self.optimiser.state.clear()
        if best:
            self.model.eval().load_state_dict(best)
        return Outcome(history, fault)

    def _epoch(self, number: int, averaged: Weights) -> float:
        """Returns the loss for each token."""
        self.model.train()
        draws = random.Random(f"{self.seed} {number}")
        torch.manual_seed(draws.getrandbits(63))
        done = (number - 1) * len(self.steps)
        steps = draws.sample(self.steps, min(len(self.steps), self.total - done))
        weights, total = self.model.state_dict(), 0.0
        schedule = LambdaLR(self.optimiser, lambda step: self._decay(done + step))
        for count, step in enumerate(track(steps, f"Epoch {number}/{self.epochs}"), done):
            self.optimiser.zero_grad()
            (loss := step.loss()).backward()
            norm = nn.utils.clip_grad_norm_(self.model.parameters(), _GRADIENT_LIMIT)
            if not (loss + norm).isfinite():
                raise _NotFiniteError
            self.optimiser.step()
            schedule.step()
            total += loss.item()
            # Early weights are poor, so the average starts with a short memory.
            memory = max(1, min(self.options.averaging * len(self.steps), count / 5))
            # Not AveragedModel, which would copy the frozen encoder too.
            get_ema_multi_avg_fn(1 - 1 / memory)(
                [averaged[k] for k in weights], [*weights.values()], None
            )
        return total / sum(step.tokens for step in steps)

    def _decay(self, step: int) -> float:
        if self.options.schedule == "exponential":
            return 0.999 ** (step // 100)
        return min((step + 1) / (_WARM_UP_SHARE * self.total), 1 - step / self.total)

    def _has_stalled(self, history: Sequence[Epoch]) -> bool:
        """On a few documents an epoch is a few steps, and says little until there are enough."""
        scores, patience = [epoch.dev_conll for epoch in history], self.options.patience
        patience = patience and max(patience, math.ceil(_FEWEST_STEPS / 4 / len(self.steps)))
        return 0 < patience < len(scores) and max(scores[-patience:]) < max(scores)

    def _weights(self) -> Weights:
        return {name: value.clone() for name, value in self.model.state_dict().items()}


def _epochs(steps: int) -> int:
    usual = min(max(_USUAL_EPOCHS, _FEWEST_STEPS // steps), _MOST_STEPS // steps)
    return min(max(usual, _FEWEST_EPOCHS), _MOST_EPOCHS)


def fault_of(error: Exception, when: str) -> str:
    """The cause and the fix. An error of any other kind is raised again."""
    if isinstance(error, _NotFiniteError):
        return f"the loss was not finite {when}.\nLower the option learning_rate."
    signs = ("out of memory", "allocate memory", "not enough memory")
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in signs):
        return (
            f"memory ran out {when}.\nFree some and run it again to go on, or lower the "
            "option stretch or tuned_layers, or set gradient_checkpointing=true."
        )
    raise error
