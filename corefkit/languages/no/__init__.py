"""Norwegian: its pronouns, titles and noun phrases."""

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases

_PHRASES = Phrases(
    word_set("en ei et ein eit ett den det de dei denne dette disse desse alle"),
    word_set(
        "i på til for för av af fra frå från med om ved mot mod under over etter efter mellom "
        "mellem hos blant rundt uten utan innen innan gjennom bak som der hvor og och eller enn å "
        "at att jeg eg du han hun ho vi me man de dei det er var har hadde sin sitt sine min mitt "
        "mine din ditt dine hans hennes hennar deres deira vår vårt våre her selv sjølv si sidan "
        "siden også både opp ned ut inn frem fram hjem heim nær hver kvar"
    ),
    modifier_endings=("ske", "isk", "lig", "lige", "leg", "lege"),
)
_MR, _MRS = "herr kong prins kronprins onkel", "fru frøken dronning prinsesse kronprinsesse tante"
_PRONOUNS = lexicon(  # in Bokmål and Nynorsk
    I="jeg eg meg min mi mitt mine", we="vi me oss vår vårt våre",
    you="du deg din di ditt dine dere dykk", third="han ham hun ho henne den det de dei dem",
    possessive="hans hennes hennar dens dets deres deira", reflexive="seg sin si sitt sine",
    relative="som", other="dette denne disse desse man ein",
)  # fmt: skip

NORWEGIAN = Language(
    name="Norwegian",
    other_names=word_set("norwegian nor nb nob nn nno norsk"),
    phrases=_PHRASES,
    head=_PHRASES.quick_head,
    pronoun_kinds=_PRONOUNS,
    numberless_pronouns=_PRONOUNS.keys(),
    definiteness=lexicon(
        indefinite="en ei et ein eit", definite="den det de dei",
        demonstrative="denne dette disse desse",
    ),
    gender=lexicon(
        masculine=f"han ham hans {_MR}", feminine=f"hun ho henne hennes hennar {_MRS}",
        neuter="den det dens dets",
    ),
    number=lexicon(plural="de dei dem deres deira disse desse"),
    possessives=word_set("hans hennes hennar deres deira"),
    people=People.titled(_MR, _MRS, "doktor professor", conjunctions="og eller"),
)  # fmt: skip
