"""Corpora's own names for mention attributes, mapped to the closed set."""

from collections.abc import Mapping
from typing import Any

from corefkit.document import ATTRIBUTE_VALUES, Attributes

# For each of a corpus's feature names: our attribute, and our value for each of theirs.
Vocabulary = Mapping[str, tuple[str, Mapping[str, Any]]]

_GENDERS = {
    "masc": "masculine",
    "male": "masculine",
    "fem": "feminine",
    "female": "feminine",
    "neut": "neuter",
}
_NUMBERS = {"sing": "singular", "plur": "plural"}

# What our writers use, where a format has free-form properties.
OURS: Vocabulary = {
    name: (name, {str(value).lower(): value for value in values})
    for name, values in ATTRIBUTE_VALUES.items()
}
# That, and what people type.
_TYPED_GENDERS = {**_GENDERS, "m": "masculine", "f": "feminine", "n": "neuter"}
TYPED: Vocabulary = {
    **OURS,
    "gender": ("gender", {**OURS["gender"][1], **_TYPED_GENDERS}),
    "number": ("number", {**OURS["number"][1], **_NUMBERS, "sg": "singular", "pl": "plural"}),
}
ANCOR: Vocabulary = {
    "type": ("category", {"N": "noun", "PR": "pronoun"}),
    "DEF": (
        "definiteness",
        {
            "INDEF": "indefinite",
            "DEF_SPLE": "definite",
            "DEF_DEM": "demonstrative",
            "EXPL": "expletive",
        },
    ),
    "GENRE": ("gender", {"M": "masculine", "F": "feminine"}),
    "NB": ("number", {"SG": "singular", "PL": "plural"}),
    "EN": (
        "entity_type",
        {
            "NO": "none",
            "PERS": "person",
            "FONC": "function",
            "LOC": "location",
            "ORG": "organisation",
            "PROD": "product",
            "TIME": "time",
            "AMOUNT": "amount",
            "EVENT": "event",
        },
    ),
    "NEW": ("new", {"YES": True, "NO": False}),
}
ARRAU: Vocabulary = {
    "gender": ("gender", _GENDERS),
    "number": ("number", _NUMBERS),
    "reference": ("new", {"new": True, "old": False}),
    "category": (
        "entity_type",
        {
            "person": "person",
            "organization": "organisation",
            "space": "location",
            "time": "time",
            "numerical": "amount",
            "plan": "event",
            **dict.fromkeys(["abstract", "animate", "concrete", "substance", "medicine"], "other"),
        },
    ),
}
PHRASE_DETECTIVES: Vocabulary = {"AAgen": ("gender", _GENDERS), "AAnum": ("number", _NUMBERS)}


def sort_out(
    features: Mapping[str, str], vocabulary: Vocabulary
) -> tuple[Attributes, dict[str, str]]:
    """The attributes that the features state, and the other features, to be carried."""
    stated, rest = {}, {}
    for name, value in features.items():
        if name in vocabulary and value in vocabulary[name][1]:
            stated[vocabulary[name][0]] = vocabulary[name][1][value]
        elif value:
            rest[name] = value
    return Attributes(**stated), rest


def spell_out(attributes: Attributes) -> dict[str, str]:
    """The known attributes in the words of `OURS`."""
    known = {name: value for name, value in attributes._asdict().items() if value is not None}
    return {name: str(value).lower() for name, value in known.items()}
