"""The ranker's options. This module imports nothing heavy, so that `--help` can list them."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from corefkit.backends.options import Presets, option

Precision = Literal["float32", "bfloat16", "float16", "int8"]

ENCODERS = {"en": "distilbert/distilroberta-base"}  # each language's default
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"

_PAPER = {
    "encoder": "google-bert/bert-large-cased",
    "characters": True,
    "word_vectors": "",
    "stretch": 1000,
    "width": 400,
    "lstm_layers": 3,
    "lstm_reads": "sentences",
    "scorer_layers": 2,
    "shortlist": 250,
    "largest": 0,
    "namesakes": 0,
    "history": True,
    "member_feature": False,
    "string_features": False,
    "voice_features": False,
    "steps": 200_000,
    "learning_rate": 1e-3,
    "schedule": "exponential",
    "weight_decay": 0.0,
    "input_dropout": 0.5,
    "lstm_dropout": 0.4,
    "dropout": 0.2,
    "averaging": 0.0,
    "patience": 0,
}
_ACCURATE = {"encoder": "FacebookAI/roberta-large", "encoder_layers": 18}
_THOROUGH = _ACCURATE | {
    "window": 510,
    "overlap": 64,
    "agreement_feature": True,
    "averaging": 0.5,
}
_LARGE = _THOROUGH | {
    "encoder_layers": None,
    "tuned_layers": "all",
    "lora_rank": 32,
    "lora_learning_rate": 4e-4,
    "width": 384,
    "hidden": 256,
    "lstm_layers": 0,
    "learning_rate": 1e-3,
    "dropout": 0.2,
    "batch_tokens": 2048,
}


@dataclass(frozen=True)
class EncoderOptions:
    """How text becomes a vector for each token."""

    encoder: str | None = option(
        None,
        "A Hugging Face model or a folder. auto: distilroberta for English, else XLM-R.",
        adjustable=True,
        path=True,
    )
    encoder_layers: int | None = option(
        None, "Use only its first layers. auto: all of them.", 1, on_init="fix"
    )
    mixed_layers: int = option(
        4, "How many of the encoder's last layers are mixed.", 1, on_init="fix"
    )
    window: int = option(254, "Subwords that the encoder reads at once.", 8, adjustable=True)
    overlap: int = option(32, "Subwords that neighbouring windows share.", 0, adjustable=True)
    precision: Precision | None = option(
        None,
        "The encoder's: float32, bfloat16, float16, or if compiled int8. auto: the fastest.",
        adjustable=True,
    )
    compile: bool = option(
        True,
        "On a CPU, a saved model is compiled once, and then runs without torch.",
        adjustable=True,
    )
    characters: bool = option(False, "Add a character CNN to the encoder's output.", on_init="fix")
    word_vectors: str | None = option(
        None, "Add the vectors in this GloVe file. auto: none.", path=True, on_init="fix"
    )
    stretch: int = option(1100, "About how many tokens the network reads at once.", 10)


@dataclass(frozen=True)
class NetworkOptions:
    """The sizes of the trained layers."""

    width: int = option(256, "Size of token, span and cluster vectors.", 2, on_init="fix")
    hidden: int = option(150, "Size of the scorers' hidden layers.", 1, on_init="fix")
    lstm_layers: int = option(
        1, "Layers of the BiLSTM. 0: a feed-forward layer in its place.", 0, on_init="fix"
    )
    lstm_reads: Literal["stretches", "sentences"] = option(
        "stretches", "stretches or sentences.", on_init="fix"
    )
    scorer_layers: int = option(1, "Hidden layers in each scorer.", 1, on_init="fix")
    max_span: int = option(30, "The longest mention found, in tokens.", 1, 200, on_init="fix")

    @property
    def state_width(self) -> int:
        """A cluster's vector, mention score and share of the hidden layer."""
        return self.width + 1 + self.hidden


@dataclass(frozen=True)
class SearchOptions:
    """How many spans, and candidates for each, are considered."""

    spans_per_token: float = option(
        0.4, "Spans kept for each token, at most.", 0.01, 2, adjustable=True
    )
    least_probability: float = option(
        0.1, "A span less likely than this to be a mention is dropped.", 1e-6, 0.99, adjustable=True
    )
    candidates: int = option(250, "Recent cluster states that a span may join.", 1, adjustable=True)
    largest: int = option(
        10, "Largest entities, which stay candidates however far back.", 0, adjustable=True
    )
    namesakes: int = option(
        3, "Entities with a span's name that are candidates too.", 0, adjustable=True
    )
    shortlist: int = option(20, "Candidates that are scored in full.", 1, adjustable=True)


@dataclass(frozen=True)
class FeatureOptions:
    """What the network knows beside the vectors. Each has its switch, for ablations."""

    history: bool = option(False, "A cluster's earlier states stay candidates, as in the paper.")
    position_feature: bool = option(True, "Attention knows a mention's position in its cluster.")
    size_feature: bool = option(True, "Links know the cluster's size.")
    distance_feature: bool = option(True, "Links know how far back the cluster is.")
    speaker_feature: bool = option(True, "Links know whether the speaker is the same.")
    speaker_headings: bool = option(
        False, "In a play with no speakers, names in capitals say who speaks.", adjustable=True
    )
    genre_feature: bool = option(True, "Links know the document's genre.")
    string_features: bool = option(True, "Links know of nesting, and of shared words.")
    voice_features: bool = option(True, "Links know how many turns and quotations lie between.")
    member_feature: bool = option(True, "A span is compared with a cluster's newest members.")
    agreement_feature: bool = option(
        False, "Links know whether pronouns or titles clash in person or gender.", on_init="fix"
    )


@dataclass(frozen=True)
class OutputOptions:
    """Which mentions are learned and predicted."""

    singletons: bool = option(True, "Learn singletons, and output them.")
    non_referring: Literal["types", "untyped", "none"] = option(
        "types", "Learn non-referring mentions by their types, untyped, or none."
    )
    expletives: bool = option(
        False, 'Also learn as non-referring the words that the training parses mark "expl".'
    )
    heads: bool | None = option(
        None, "Learn mentions' heads, from those marked or from parses. auto: for head match."
    )
    entity_types: bool = option(True, "Learn entities' types, where a corpus marks them.")
    filtering: Literal["prefilter", "hybrid"] = option(
        "prefilter",
        "prefilter, or hybrid: a doubtful non-referring span may still join a cluster.",
        adjustable=True,
    )
    certainty: float = option(
        0.5, "The probability above which hybrid filtering has no doubt.", 0, 1, adjustable=True
    )
    scheme: str | None = option(
        None,
        "Whose guidelines to predict by. auto: the first training corpus's.",
        adjustable=True,
        on_init="reset",
    )


@dataclass(frozen=True)
class TrainingOptions:
    """How the network's weights, and any of the encoder's, are learned."""

    epochs: int | None = option(
        None,
        "Passes over the data. auto: 6 to 30, by its size. 0: only calibrate --init.",
        0,
        on_init="reset",
    )
    steps: int | None = option(
        None, "Steps to take in all, in place of epochs.", 1, on_init="reset"
    )
    batch_tokens: int | None = option(
        None,
        "Texts share a step, up to this many tokens. auto: 1, 512 if tuning, up to 4096 on a GPU.",
        1,
        on_init="reset",
    )
    example_tokens: int = option(
        3300, "A document is learned whole up to this many tokens, and else in parts.", 10
    )
    mix: str = option(
        "", 'How often an epoch reads each corpus, if not once: "tne:0.25 gap:2".', on_init="reset"
    )
    excerpts: float = option(
        0.0, "The share of long documents' text that is also learned in short pieces.", 0, 1
    )
    patience: int = option(
        5, "Stop after this many epochs with no gain on dev. 0: never.", 0, on_init="reset"
    )
    clusters: Literal["oracle", "system"] = option(
        "oracle",
        "Train on oracle clusters, or on the system's own, which is slower.",
        on_init="reset",
    )
    learning_rate: float = option(2e-3, "AdamW's rate.", 0, 1, on_init="reset")
    schedule: Literal["linear", "exponential"] = option(
        "linear",
        "The rate's decay: linear, to 0; or exponential, by 0.999 every 100 steps.",
        on_init="reset",
    )
    weight_decay: float = option(0.05, "AdamW's weight decay.", 0, 1)
    averaging: float = option(1.0, "Over about how many epochs weights are averaged.", 0)
    dropout: float = option(0.3, "Dropout in the network above the encoder.", 0, 0.9)
    input_dropout: float | None = option(None, "On the encoder's output. auto: dropout.", 0, 0.9)
    lstm_dropout: float | None = option(None, "On the BiLSTM's output. auto: dropout.", 0, 0.9)

    tuned_layers: int | Literal["all"] = option(
        0, "How many of the encoder's top layers are fine-tuned, or all.", 0, on_init="reset"
    )
    lora_rank: int = option(0, "They train through LoRA's adapters of this rank. 0: whole.", 0)
    encoder_learning_rate: float = option(5e-5, "Their rate, if they train whole.", 0, 1)
    lora_learning_rate: float = option(5e-4, "The adapters' rate.", 0, 1)
    mixed_precision: bool = option(True, "Train in bfloat16, where the device has it.")
    quick_tuning: bool = option(
        False,
        "On a CPU, compile the tuned layers, and leave out their dropout. Needs g++.",
        on_init="reset",
    )
    gradient_checkpointing: bool = option(False, "They train in less memory, a third slower.")

    @property
    def encoder_rate(self) -> float:
        return self.lora_learning_rate if self.lora_rank else self.encoder_learning_rate


@dataclass(frozen=True)
class RankerOptions(
    TrainingOptions, OutputOptions, FeatureOptions, SearchOptions, NetworkOptions, EncoderOptions
):
    """All the groups, whose keys share one namespace."""

    PRESETS: ClassVar[Presets] = {
        "fast": {"encoder_layers": 3},
        "accurate": _ACCURATE,
        "thorough": _THOROUGH,
        "large": _LARGE,
        "paper": _PAPER,
    }
