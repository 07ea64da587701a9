"""The training loop."""

import copy
import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from corefkit.backends.ranker import oracle
from corefkit.backends.ranker.network import Network
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.oracle import Gold
from corefkit.backends.ranker.passage import Passage
from corefkit.errors import CorefkitError
from corefkit.progress import note, track
from corefkit.scoring import Scores

Example = tuple[Passage, Callable[[], Tensor], Gold]  # the second gives its features

_USUAL_EPOCHS, _MOST_EPOCHS = 15, 30
_ENOUGH_STEPS = 1000
_WARM_UP_SHARE = 0.03
_GRADIENT_LIMIT = 5.0


def train(
    network: Network, examples: Sequence[Example], evaluate: Callable[[], Scores], seed: int
) -> Scores:
    """Leaves the network as it was after its best epoch on dev, and returns that epoch's scores."""
    options, shuffler = network.options, random.Random(seed)
    steps = list(examples)
    epochs = _epochs(options, len(steps))
    optimiser = torch.optim.AdamW(
        network.parameters(), options.learning_rate, weight_decay=options.weight_decay, fused=True
    )
    total = epochs * len(steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * total), 1 - step / total)
    )
    best = None
    for epoch in range(1, epochs + 1):
        network.train()
        shuffler.shuffle(steps)
        losses = []
        for passage, features, gold in track(steps, f"Epoch {epoch}/{epochs}"):
            optimiser.zero_grad()
            loss = oracle.loss(network, passage, features(), gold)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_LIMIT)
            optimiser.step()
            schedule.step()
            losses.append(loss.detach())
        if not torch.stack(losses).isfinite().all():
            raise CorefkitError("training diverged.\nLower the option learning_rate.")
        # Decoding dev is slow, and the best epoch comes once the rate has decayed.
        if epoch > 2 * epochs / 3:
            network.eval()
            scores = evaluate()
            note(f"Epoch {epoch}/{epochs}: dev CoNLL F1 {100 * scores.conll:.1f}")
            if best is None or scores.conll >= best[0].conll:
                best = scores, copy.deepcopy(network.state_dict())
    assert best is not None
    network.load_state_dict(best[1])
    return best[0]


def _epochs(options: RankerOptions, steps: int) -> int:
    return options.epochs or min(max(_USUAL_EPOCHS, _ENOUGH_STEPS // steps), _MOST_EPOCHS)
