"""What `model.json` says of a ranker beside its options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from corefkit._util import from_json, to_json
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.inputs.labels import Leaning
from corefkit.backends.ranker.options import Precision

WEIGHTS, WORDS = "weights.safetensors", "words.json"  # the files beside it


@dataclass(frozen=True)
class EncoderSpec:
    """Everything beside the tokens, and any fine-tuning, that determines the encoder's output."""

    name: str
    revision: str
    layers: tuple[int, ...]  # 0 is the embeddings, and none beyond the last is loaded
    window: int
    overlap: int
    precision: Precision


class Epoch(NamedTuple):
    loss: float  # for each token
    dev_conll: float


class State(NamedTuple):
    encoder: EncoderSpec
    encoder_option: str | None
    non_referring_types: list[str]
    genres: list[str]
    schemes: list[str]
    history: list[Epoch]
    calibration: list[float] | None = None
    split_antecedents: bool = False
    heads: bool = False
    zeros: tuple[str, ...] = ()
    first_schemes: dict[str, str] = {}  # noqa: RUF012 - never changed
    headless: tuple[str, ...] = ()
    chains_only: tuple[str, ...] = ()
    leanings: dict[str, Leaning] = {}  # noqa: RUF012 - never changed

    @classmethod
    def parse(cls, stored: Mapping[str, Any]) -> "State":
        return from_json(cls, dict(stored), "state")

    @property
    def labels(self) -> Labels:
        return Labels(self.non_referring_types, *(getattr(self, n) for n in Labels._fields[1:]))

    def stored(self) -> dict[str, Any]:
        history = [epoch._asdict() for epoch in self.history]
        return {name: to_json(v) for name, v in self._asdict().items()} | {"history": history}
