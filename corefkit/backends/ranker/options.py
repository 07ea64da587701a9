"""The ranker's options. This module imports nothing heavy, so that `--help` can list them."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from corefkit.backends.options import Presets, option

Precision = Literal["float32", "bfloat16", "float16", "int8"]

ENGLISH_ENCODER = "distilbert/distilroberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class RankerOptions:
    PRESETS: ClassVar[Presets] = {"fast": {"encoder_layers": 3}}

    encoder: str | None = option(
        None,
        "A Hugging Face model or a folder. auto: distilroberta for English, else XLM-R.",
        adjustable=True,
    )
    encoder_layers: int | None = option(None, "Use only its first layers. auto: all of them.", 1)
    mixed_layers: int = option(4, "How many of the encoder's last layers are mixed.", 1)
    window: int = option(254, "Subwords that the encoder reads at once.", 8, adjustable=True)
    overlap: int = option(32, "Subwords that neighbouring windows share.", 0, adjustable=True)
    precision: Precision | None = option(
        None,
        "The encoder's: float32, bfloat16, float16 or int8. auto: the fastest on this device.",
        adjustable=True,
    )
    stretch: int = option(1100, "About how many tokens are read, and learned from, at once.", 10)

    width: int = option(256, "Size of token, span and cluster vectors.", 2)
    hidden: int = option(150, "Size of the scorers' hidden layers.", 1)
    max_span: int = option(30, "The longest mention found, in tokens.", 1, 200)
    spans_per_token: float = option(
        0.4, "Spans kept for each token, at most.", 0.01, 2, adjustable=True
    )
    candidates: int = option(250, "Recent cluster states that a span may join.", 1, adjustable=True)
    largest: int = option(
        10, "Largest entities, which stay candidates however far back.", 0, adjustable=True
    )
    namesakes: int = option(
        3, "Entities with a span's name that are candidates too.", 0, adjustable=True
    )
    shortlist: int = option(20, "Candidates that are scored in full.", 1, adjustable=True)
    history: bool = option(True, "A cluster's earlier states stay candidates.")

    epochs: int | None = option(
        None, "Passes over the data. auto: 15, or up to 30 if it is small.", 1
    )
    learning_rate: float = option(1e-3, "AdamW's rate, which decays linearly to 0.", 0, 1)
    weight_decay: float = option(0.05, "AdamW's weight decay.", 0, 1)
    dropout: float = option(0.3, "Dropout on the encoder's output and in the head.", 0, 0.9)
