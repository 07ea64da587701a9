"""French closed classes, and the rule for a mention's head."""

from collections.abc import Sequence

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.phrases import Phrases

# Possessives agree with the thing owned, so they say nothing of the owner's gender or number.
_OURS, _THEIRS = "mon ma mes ton ta tes notre nos votre vos", "son sa ses leur leurs"
_THIRD, _INDEFINITE = "il ils elle elles lui eux", "un une des quelques plusieurs"
_THIS, _THIS_ONE = "ce cet cette ces", "celui celle ceux celles"
_WHICH = "lequel laquelle lesquels lesquelles"
_DEFINITENESS = lexicon(
    indefinite=f"{_INDEFINITE} certains",
    definite=f"le la l' les du au aux {_OURS} {_THEIRS}",
    demonstrative=f"{_THIS} {_THIS_ONE} c' ça cela",
)
_BEFORE_HEAD = _DEFINITENESS.keys() | word_set(
    "de d' à en euh tout toute tous toutes autre autres même mêmes quel quelle quels quelles "
    "chaque certain certaine certaines aucun aucune petit petite petits petites grand grande "
    "grands grandes bon bonne bons bonnes gros grosse beau belle vieux vieille jeune jeunes "
    "premier première dernier dernière nouveau nouvelle seul seule très plus deux trois quatre "
    'cinq six sept huit dix , " «'
)
_PHRASES = Phrases(
    word_set(
        "le la les l' un une des du de d' au aux à en ce cet cette ces mon ma mes ton ta tes son "
        "sa ses notre nos votre vos leur leurs quelques plusieurs chaque certain certaine certains "
        "certaines aucun aucune tout toute tous toutes autre autres même mêmes quel quelle quels "
        "quelles petit petite petits petites grand grande grands grandes bon bonne bons bonnes "
        "gros grosse beau bel belle vieux vieil vieille jeune jeunes premier première dernier "
        "dernière nouveau nouvel nouvelle seul seule très plus deux trois quatre cinq six sept "
        "huit dix euh"
    ),
    word_set("de d' des du qui que qu' dont et ou"),
    is_head_first=True,
)


def _head(words: Sequence[str]) -> int:
    """The first word after any determiners and short adjectives."""
    return next((n for n, word in enumerate(words) if word not in _BEFORE_HEAD), len(words) - 1)


WORDS = Language(
    name="French",
    other_names=word_set("french fra fre français"),
    phrases=_PHRASES,
    head=_head,
    pronoun_kinds=lexicon(
        I="je j' me m' moi mon ma mes moi-même",
        we="nous notre nos",
        you="tu te t' toi ton ta tes vous votre vos vous-même",
        third=f"{_THIRD} le la l' les",
        possessive=_THEIRS,
        reflexive="se s' soi lui-même elle-même eux-mêmes",
        relative=f"qui que qu' dont où {_WHICH}",
        other=f"on y en ce c' ça cela -ce {_THIS_ONE}",
    ),
    definiteness=_DEFINITENESS,
    gender=lexicon(
        masculine="il ils eux le un du au cet celui ceux lequel monsieur",
        feminine="elle elles la une cette celle celles laquelle madame",
    ),
    number=lexicon(
        singular="je j' moi tu toi il elle lui le la l' un une du au ce cet cette celui celle",
        plural="nous ils elles eux les des aux ces ceux celles quelques plusieurs",
    ),
    numberless_pronouns=word_set(
        f"vous on me m' te t' y en qui que qu' dont où c' ça cela {_OURS} {_THEIRS}"
    ),
    empty_words=word_set(
        f"{_THIRD} {_OURS} {_THEIRS} {_THIS_ONE} {_WHICH} je j m moi tu te t toi nous vous on le "
        "la l les se s soi y en ce c ça cela ceci ci là même mêmes qui que qu dont où tous"
    ),
    determiners=word_set(
        f"{_INDEFINITE} {_THIS} {_OURS} {_THEIRS} le la l les du au aux chaque tous toutes "
        "deux trois"
    ),
    indefinites=word_set(_INDEFINITE),
    pointing_words=word_set(f"{_THIS} {_THEIRS}"),
    relatives=word_set("qui que qu dont où"),
    articles_within={"du": "le", "au": "le", "aux": "les"},
    copulas=word_set("est sont était étaient sera seront fut furent a ont été ne n' pas aussi"),
    name_articles=word_set("le la"),
    replaceable=word_set(_THIRD),
    conjunction="et",
    personal=word_set(_THIRD),  # a noun with no determiner is a name
    participants=word_set(_OURS),
    quantifiers=word_set(
        "chaque chacun chacune aucun aucune nul nulle personne rien quiconque quelqu' quelqu'un "
        "tout toute tous toutes quel quelle quels quelles certains certaines plusieurs peu "
        "beaucoup seul seule pas"
    )
    | {"la plupart", "n' importe"},
    jobs=word_set(
        "président présidente directeur directrice ministre maire député députée sénateur "
        "sénatrice secrétaire professeur pdg"
    ),
    linking_words=word_set(
        "de d du des à au aux en dans sur sous pour par avec sans chez contre vers comme et ou"
    ),
    frequent_words=word_set(
        "le la les et de des du un une est que qui il elle ils vous je dans pour pas ce sa au à "
        "l' d' qu' s' n' c' j' a on en ne se son ses sur par avec mais"
    ),
)
