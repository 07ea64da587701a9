"""English closed classes, and the rule for a mention's head."""

from collections.abc import Sequence

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.phrases import Phrases

_I, _WE = "i me my mine myself", "we us our ours ourselves"
_YOU = "you your yours yourself yourselves thou thee thy"
_HE, _SHE, _IT = "he him his himself", "she her hers herself", "it its itself"
_THEY = "they them their theirs themselves"
_MR, _MRS = "mr mr. sir lord", "mrs mrs. ms ms. miss lady"
_POSSESSIVE, _INDEFINITE = "my your his her its our their", "a an some any several many no"
_DEMONSTRATIVE, _RELATIVE = "this that these those", "who whom whose which"
_AFTER_HEAD = word_set(
    "of in on at to for from with by about as into over under between like than without near "
    f"{_RELATIVE} that where when , ( : ; — -- 's"
)
_PHRASES = Phrases(
    word_set("the a an this that these those my your his her its our their all some"),
    word_set(
        "of in on at to for from with by about as into over under between like than without near "
        "against among around through across during after before within toward towards behind "
        "such and or but who whom whose which that where when why i you he she we they it is are "
        "was were has have had will would can called named known based used made including here "
        "there itself himself herself themselves else up out ago"
    ),
    common_in_names=word_set(
        "university college school city county state states island islands bay river lake park "
        "street road church house hall museum act war court company america africa asia europe"
    ),
    modifier_endings=("al", "ic", "ous", "ful", "ive", "able", "ible", "less", "ed"),
)


def _head(words: Sequence[str]) -> int:
    """The last word before a preposition, a clause or a final possessive."""
    last = len(words) - 1
    ends = (n for n, w in enumerate(words[1:]) if w in _AFTER_HEAD and (w != "'s" or n + 1 == last))
    return next(ends, last)


WORDS = Language(
    name="English",
    other_names=word_set("english eng"),
    phrases=_PHRASES,
    head=_head,
    pronoun_kinds=lexicon(
        I=_I,
        we=_WE,
        you=_YOU,
        third="he him she her it they them",
        possessive="his hers its their theirs",
        reflexive="himself herself itself themselves",
        relative=_RELATIVE,
        other=f"{_DEMONSTRATIVE} here there one",
    ),
    definiteness=lexicon(
        indefinite=f"{_INDEFINITE} another",
        definite=f"the {_POSSESSIVE}",
        demonstrative=_DEMONSTRATIVE,
    ),
    gender=lexicon(masculine=f"{_HE} {_MR}", feminine=f"{_SHE} {_MRS}", neuter=_IT),
    number=lexicon(
        singular=f"{_I} {_HE} {_SHE} {_IT} {_MR} {_MRS} this that a an another",
        plural=f"{_WE} {_THEY} these those several many",
    ),
    numberless_pronouns=word_set(_YOU),
    possessives=word_set(_POSSESSIVE),
    empty_words=word_set(
        f"{_I} {_WE} {_YOU} {_HE} {_SHE} {_IT} {_THEY} {_DEMONSTRATIVE} {_RELATIVE} em here there "
        "then now so one ones what own both all each other another such of"
    ),
    determiners=word_set(
        f"{_INDEFINITE} the {_DEMONSTRATIVE} {_POSSESSIVE} each every both all another one two "
        "three four five six seven eight nine ten most few"
    ),
    indefinites=word_set(_INDEFINITE),
    pointing_words=word_set(_DEMONSTRATIVE),  # a name can take a possessive's place
    relatives=word_set(f"{_RELATIVE} where"),
    replaceable=word_set("he him his she her hers it its they them their theirs"),
    conjunction="and",
    personal=word_set("he him his she her hers"),  # even if it is a common word: Bill, Will
    copulas=word_set(
        "is are was were 's 're be been being became become becomes will would 'll has have had "
        "not n't also still now really just such quite"
    ),
    participants=word_set("my our your"),
    quantifiers=word_set(
        "no nobody none nothing every everyone everybody everything each any anyone anybody "
        "anything someone somebody something either neither all most many several few whoever "
        "whatever whichever which what whose almost nearly hardly not only"
    ),
    jobs=word_set(
        "executive officer president ceo cfo cto chairman chairwoman chair director minister "
        "secretary senator governor mayor manager spokesman spokeswoman spokesperson professor "
        "coach founder editor leader chancellor ambassador attorney analyst treasurer"
    ),
    linking_words=word_set(
        "of in on at to for from with by about as like than and or but not that near behind "
        "after before under over against between without beside"
    ),
    frequent_words=word_set(
        "the and of to is was that it he she they you with for his her this have i not are at "
        "a in on as be by had has but we my its from an or did were"
    ),
)
