"""German: its pronouns, titles and noun phrases."""

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases

_PHRASES = Phrases(
    word_set(
        "der die das den dem des ein eine einen einem einer eines mein meine dein deine sein seine "
        "ihr ihre unser unsre unsere euer eure dieser diese dieses diesen diesem o"
    ),
    word_set(
        "von vom in im an am auf aus bei mit nach zu zum zur für über unter vor ohne gegen um der "
        "des eines einer meines meiner deines deiner seines seiner ihres ihrer dieses dieser als "
        "wie und oder"
    ),
    capitalises_nouns=True,
)
_MR, _MRS = "herr herrn graf könig prinz fürst", "frau fräulein gräfin königin prinzessin fürstin"


def _declined(*stems: str) -> str:
    return " ".join(stem + end for stem in stems for end in ("", "e", "em", "en", "er", "es"))


_PRONOUNS = lexicon(
    I=f"ich mich mir {_declined('mein')}", we=f"wir uns {_declined('unser', 'unsr')}",
    you=f"du dich dir euch euer {_declined('dein', 'eur')}",
    possessive=_declined("sein", "ihr"), third="er ihn ihm sie ihnen es", reflexive="sich",
    relative="der die das den dem dessen deren denen welcher welche welches",
    other="man wer was dies",
)  # fmt: skip

GERMAN = Language(
    name="German",
    other_names=word_set("german deu ger deutsch"),
    phrases=_PHRASES,
    head=_PHRASES.quick_head,
    pronoun_kinds=_PRONOUNS,
    numberless_pronouns=_PRONOUNS.keys(),
    definiteness=lexicon(
        indefinite=_declined("ein", "kein"), demonstrative=_declined("dies", "jen"),
        definite=f"der die das den dem des {_declined('mein', 'dein', 'sein', 'ihr', 'unser')}",
    ),
    # "sie" and "ihr" are also plural, but never go with "er".
    gender=lexicon(
        masculine=f"er ihn ihm {_declined('sein')} {_MR}",
        feminine=f"sie {_declined('ihr')} {_MRS}",
    ),
    possessives=word_set(_declined("sein", "ihr")),
    people=People.titled(_MR, _MRS, "doktor professor", conjunctions="und oder"),
)  # fmt: skip
