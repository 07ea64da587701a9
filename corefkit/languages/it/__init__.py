"""Italian: its pronouns, titles and noun phrases."""

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases

_PHRASES = Phrases(
    word_set(
        "il lo la i gli le l' un uno una un' questo questa questi queste quel quello quella quei "
        "quelle mio mia miei mie tuo tua tuoi tue suo sua suoi sue nostro nostra loro tutti tutte "
        "altro altra altri altre ogni due tre"
    ),
    word_set("di del della dei delle che e o"),
    is_head_first=True,
)
_MR, _MRS = "signor signore re principe zio", "signora signorina regina principessa zia"
_PRONOUNS = lexicon(
    I="io me mi mio mia miei mie", we="noi nostro nostra nostri nostre",
    you="tu te ti tuo tua tuoi tue voi", third="lui egli lei ella essi loro lo la li le gli",
    possessive="suo sua suoi sue", reflexive="si sé", relative="che cui", other="ciò ne ci",
)  # fmt: skip

ITALIAN = Language(
    name="Italian",
    other_names=word_set("italian ita italiano"),
    phrases=_PHRASES,
    head=_PHRASES.quick_head,
    pronoun_kinds=_PRONOUNS,
    numberless_pronouns=_PRONOUNS.keys(),
    definiteness=lexicon(indefinite="un uno una un'", definite="il lo la i gli le l'"),
    gender=lexicon(masculine=f"lui egli lo gli {_MR}", feminine=f"lei ella la le {_MRS}"),
    number=lexicon(plural="essi loro li"),
    people=People.titled(_MR, _MRS, "dottor dottore professor professore", conjunctions="e o"),
)  # fmt: skip
