"""What each ready model learns from, and its options in each stage.

The data is only what may be passed on for any use. Weights learn only from training splits, of
which a share is held out to choose the epoch. The dev splits calibrate, and some choose the epoch.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import corefkit
from corefkit import Document
from corefkit.corpora import hold_out
from pipelines import sources, written
from pipelines.sources.pieces import RAW
from pipelines.swapping import Names, neutral, swapped
from pipelines.teaching import borrowing, mending, rich_in_pronouns

Data = tuple[list[Document], list[Document]]  # to learn from, and held out

FREE = "academic,bio,court,interview,news,speech,textbook,vlog,voyage"  # of GUM's genres
_NO_DERIVATIVES = "GUM_court_carpet"  # from the Santa Barbara Corpus
_HELD_OUT = 0.03
_COPIES = {"written": 3, "gap": 1}  # with other names, beside each original


class Stage(NamedTuple):
    options: Mapping[str, object]
    corpora: Sequence[str] = ()  # if not all
    preparing: Callable[..., Data] | None = None  # from the data, and the folder of the stages
    choosing: Callable[[Sequence[Document]], list[Document]] = list  # among the teacher's
    varying: Callable[[Sequence[Document]], list[Document]] = list  # all, once those are added


class Recipe(NamedTuple):
    data: Callable[[], Data]  # the first corpus's scheme is the default
    stages: Mapping[str, Stage]  # each goes on from the one before
    init: str | None = None  # the ready model that the first goes on from
    teacher: str | None = None  # the recipe whose model labels raw text for it
    raw: Sequence[str] = ()  # the languages whose raw text it labels, as a teacher
    sparse: Callable[[], Iterable[Document]] = list  # and the texts that mark too little
    calibration: Sequence[str] = ()  # corpora that join the held-out documents for that
    leaning: Sequence[str] = ()  # dev data for each scheme whose leaning is fitted
    predicting: Mapping[str, object] = {}  # options that it has once it is trained
    averaged_with: str | None = None  # the stage whose weights are averaged with the last one's


def _split(*parts: Sequence[Document]) -> Data:
    splits = [hold_out(part, 0, _HELD_OUT) for part in parts]
    train, held_out = (
        [d for split in splits for d in split[n] if d.name != _NO_DERIVATIVES] for n in range(2)
    )
    return train, held_out


def _copies(documents: Sequence[Document], names: Names) -> Iterator[Document]:
    draws = random.Random(0)
    for document in documents:
        for copy in range(1, _COPIES[document.corpus] + 1):
            # GAP's people are real, and too much around them tells their gender.
            reverse = copy % 2 == 1 and document.corpus == "written"
            other = swapped(document, names, draws, reverse=reverse)
            yield replace(other, name=f"{document.name}.{copy}")


@cache
def english() -> Data:
    gum = [*corefkit.read(f"gum:train/{FREE}"), *corefkit.read(f"ontogum:train/{FREE}")]
    others = corefkit.read("litbank:train"), corefkit.read("gap:train"), written.documents()
    train, held_out = _split(gum, *others)
    short = [document for document in train if document.corpus in _COPIES]
    train += _copies(short, Names(short))
    full = {each.name: each for each in train if each.corpus == "gum"}
    train = [borrowing(d, full[d.name]) if d.corpus == "ontogum" else d for d in train]
    return [*train, *corefkit.read("tne:train"), *sources.craft(), *sources.winogrande()], held_out


def english_sparse() -> list[Document]:
    """To save labelling, the everyday texts' copies and most of WinoGrande are left out."""
    train, originals = english()[0], {each.name for each in written.documents()}
    chosen = [d for d in train if d.corpus in ("gap", "tne") or d.name in originals]
    winogrande = [d for d in train if d.corpus == "winogrande"][::4]
    return [*chosen, *winogrande, *written.documents(folder=written.HARD)]


def with_hard_texts(train: Sequence[Document], held_out: Sequence[Document], _: Path) -> Data:
    """Add the texts for what a student gets wrong most often, with a tenth held out."""
    own, checks = hold_out(written.documents(folder=written.HARD), 0, 0.1)
    return [*train, *own, *_copies(own, Names(written.documents()))], [*held_out, *checks]


def stressing_hard_texts(train: Sequence[Document]) -> list[Document]:
    """Keep few other everyday texts but those with groups, and give some a singular *they*."""
    hard, draws = {each.name for each in written.documents(folder=written.HARD)}, random.Random(0)
    usual = [d for d in train if d.corpus == "written" and d.name.partition(".")[0] not in hard]
    passages = {f"{d.name}.gum" for d in train if d.corpus == "gap"}  # as the teacher marks them
    short = [*usual[::31], *[d for d in train if d.name in passages][::8]]
    copies = [replace(c, corpus="written") for d in short if (c := neutral(d, draws))]
    dropped = {d.name for d in usual if not d.split_antecedents} - {d.name for d in usual[1::10]}
    return [*(d for d in train if d.name not in dropped), *copies]


def french() -> Data:
    """What is held out of the French data is a few hundred words, too few to choose an epoch."""
    train, held_out = _split(
        corefkit.read("democrat:train"), corefkit.read("ancor-glozz:train/OTG")
    )
    return [*train, *written.documents("fr")], [*held_out, *corefkit.read("democrat:dev")]


def multilingual() -> Data:
    """Dutch and Spanish have too little to hold any out."""
    names = f"gum:train/{FREE}", "narc:train", "gerdracor:train", "litbank:train"
    train, held_out = _split(*map(corefkit.read, names), written.documents())
    for name in "openboek", "ancora":
        train += corefkit.read(f"{name}:train")
        held_out += corefkit.read(f"{name}:dev")
    french_train, french_held_out = french()
    return train + french_train, held_out + french_held_out[:8]


_NETWORK = {
    "window": 510, "overlap": 64, "width": 384, "hidden": 256, "lstm_layers": 0, "heads": True,
    "expletives": True, "agreement_feature": True, "genre_feature": False, "dropout": 0.2,
    "averaging": 0.3,
}  # fmt: skip
_TUNED = {"tuned_layers": "all", "quick_tuning": True, "speaker_headings": True, "patience": 0}

# The network first learns on the frozen encoder, which is cheap. Then it and LoRA learn together.
LARGE_FROZEN = Stage(
    _NETWORK | {"encoder": "FacebookAI/roberta-large", "epochs": 4}, ("gum", "ontogum", "litbank")
)
LARGE_TUNED = _TUNED | {
    "lora_rank": 32, "lora_learning_rate": 4e-4, "learning_rate": 6e-4, "excerpts": 0.15,
    "batch_tokens": 4096,
    "mix": "gum:1.6 litbank:1 gap:0.3 written:0.22 tne:0.2 craft:0.12 winogrande:0.7",
}  # fmt: skip
# By then it takes clauses of short texts for mentions, since no such text has said otherwise.
_LARGE_MENDED = LARGE_TUNED | {
    "lora_learning_rate": 1e-4, "learning_rate": 3e-4, "batch_tokens": 1024, "epochs": 1,
    "mix": "gum:0.7 litbank:0.3 tne:0.02 craft:0.01",
}  # fmt: skip

_STUDENT_CORPORA = "taught", "gum", "ontogum", "litbank", "gap", "written", "tne", "winogrande"
_STUDENT = _NETWORK | _TUNED | {
    "learning_rate": 1e-3, "dropout": 0.1, "averaging": 0.1, "batch_tokens": 6144, "excerpts": 0.08,
}  # fmt: skip
_TAUGHT = _STUDENT | {
    "batch_tokens": 8192,
    "mix": "gum:3 litbank:3 gap:1.5 written:1.5 tne:0.5 winogrande:1.5",
}  # fmt: skip
_PRONOUNS = _STUDENT | {
    "learning_rate": 4e-4, "epochs": 1,
    "mix": "taught:0.7 gum:2.5 litbank:2.5 gap:1 written:1 tne:0.1 winogrande:1",
}  # fmt: skip

# Shorter windows take a tenth less time, and score the same on dev.
_HARD_OPTIONS = _STUDENT | {
    "window": 318, "overlap": 16, "learning_rate": 2e-4, "epochs": 1, "batch_tokens": 2048,
    "averaging": 0.4, "encoder_learning_rate": 2e-5,
    "mix": "taught:0.13 gum:1 litbank:1 gap:0.3 written:0.9 tne:0.01 winogrande:0.6",
}  # fmt: skip
_HARD_TEXTS = Stage(
    _HARD_OPTIONS, _STUDENT_CORPORA, with_hard_texts, rich_in_pronouns, stressing_hard_texts
)

_IN_FRENCH = "democrat", "ancor-glozz"
_MARKED_IN_FULL = "gum", "narc", "gerdracor", "litbank", "openboek", "ancora", *_IN_FRENCH
_LARGE_MULTI = {
    "frozen": Stage(
        _NETWORK | {"encoder": "FacebookAI/xlm-roberta-large", "max_span": 50, "epochs": 4},
        _IN_FRENCH,
    ),
    "tuned": Stage(LARGE_TUNED | {
        "excerpts": 0.05, "steps": 776,
        "mix": "narc:0.8 democrat:1.1 ancor-glozz:2.5 gerdracor:0.6 openboek:1.8 ancora:3 "
        "litbank:0.4",
    }, _MARKED_IN_FULL),
}  # fmt: skip
_MULTI = _STUDENT | {"max_span": 50, "lora_rank": 32, "lora_learning_rate": 8e-4}
_MULTI_MIX = "narc:0.9 democrat:0.9 ancor-glozz:2.5 gerdracor:0.6 openboek:1.8 ancora:3 litbank:0.4"
_FRENCH = _TUNED | {
    "learning_rate": 5e-4, "lora_learning_rate": 4e-4, "batch_tokens": 4096, "epochs": 2,
    "mix": "democrat:1.5 ancor-glozz:5 written:4",
}  # fmt: skip
_FAR_BACK = {"candidates": 1200}  # in Democrat's long documents, entities return after pages

_ENGLISH_DEV = {
    "calibration": (f"gum:dev/{FREE}", "litbank:dev", "gap:dev"),
    "leaning": ["ontogum:dev"],
}


def _taught(layers: int, steps: int, rate: float, **later: Stage) -> Recipe:
    """A student learns from gold with all its teacher's texts, then with the richest of them."""
    first = _TAUGHT | {"encoder_layers": layers, "encoder_learning_rate": rate, "steps": steps}
    last = _PRONOUNS | {"encoder_learning_rate": 0.4 * rate}
    stages = {
        "taught": Stage(first, _STUDENT_CORPORA),
        "pronouns": Stage(last, _STUDENT_CORPORA, choosing=rich_in_pronouns),
    }
    return Recipe(english, stages | later, teacher="en-large", **_ENGLISH_DEV)


RECIPES = {
    "en": _taught(layers=6, steps=1902, rate=1.2e-4, hard=_HARD_TEXTS)._replace(
        averaged_with="pronouns"
    ),
    # On dev, the hard texts cost it more on everyday texts and LitBank than they gain.
    "en-fast": _taught(layers=3, steps=2044, rate=1.8e-4),
    "en-large": Recipe(
        english,
        {
            "frozen": LARGE_FROZEN,
            "tuned": Stage(LARGE_TUNED | {"steps": 750}),  # 3.9 million tokens
            "mended": Stage(_LARGE_MENDED, preparing=mending),
        },
        raw=["en"],
        sparse=english_sparse,
        **_ENGLISH_DEV,
    ),
    "multi-large": Recipe(  # only a teacher
        multilingual,
        _LARGE_MULTI,
        raw=[language for language in RAW if language != "en"],
        sparse=lambda: [d for d in multilingual()[0] if d.corpus == "written"],
    ),
    "multi": Recipe(
        multilingual,
        {
            "gold": Stage(_MULTI | {"epochs": 3, "mix": _MULTI_MIX}, _MARKED_IN_FULL),
            "taught": Stage(_MULTI | {"steps": 1093, "mix": f"{_MULTI_MIX} written:0.4"}),
        },
        teacher="multi-large",
        calibration=(f"gum:dev/{FREE}", "democrat:dev"),
        leaning=["democrat:dev", "ancora:dev"],  # the other schemes' gain nothing
        predicting=_FAR_BACK,
    ),
    "fr": Recipe(
        french,
        {"tuned": Stage(_FRENCH)},
        init="multi",
        teacher="multi-large",
        leaning=["democrat:dev"],  # its long documents' entities split too readily
        predicting=_FAR_BACK,
    ),
}
