"""Dutch: its pronouns, titles and noun phrases."""

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases

_PHRASES = Phrases(
    word_set("de het een den der des 't die dat deze dit zijn haar hun mijn uw onze al alle"),
    word_set(
        "van in op aan met voor uit naar bij over onder tot door om te tegen zonder tusschen "
        "tussen der des die dat wat waar waarin waarop waarvan welke wiens als en of"
    ),
)
_HE, _SHE = "hij hem ie -ie 'm zijn zijne z'n", "zij ze haar hare d'r"
_MR = "heer mijnheer meneer koning prins graaf oom"
_MRS = "mevrouw juffrouw mejuffrouw koningin prinses gravin tante"
_PRONOUNS = lexicon(
    I="ik 'k mij me mijn mijne m'n mezelf mijzelf", we="wij we ons onze",
    you="jij je jou jouw u uw uwe gij ge jullie", third="hij hem ie -ie 'm zij ze hen het 't",
    possessive="zijn zijne z'n haar hare d'r hun hunne", reflexive="zich zichzelf",
    relative="die welke wiens wier", other="dat dit deze men er daar",
)  # fmt: skip

DUTCH = Language(
    name="Dutch",
    other_names=word_set("dutch nld dut nederlands"),
    phrases=_PHRASES,
    head=_PHRASES.quick_head,
    pronoun_kinds=_PRONOUNS,
    numberless_pronouns=_PRONOUNS.keys(),
    definiteness=lexicon(
        indefinite="een geen", definite="de het den 't mijn zijn haar hun uw onze",
        demonstrative="die dat deze dit",
    ),
    # "zij" and "ze" are also plural, but never go with "hij".
    gender=lexicon(masculine=f"{_HE} {_MR}", feminine=f"{_SHE} {_MRS}"),
    possessives=word_set("zijn haar hun"),
    people=People.titled(_MR, _MRS, "dokter professor", conjunctions="en of"),
)  # fmt: skip
