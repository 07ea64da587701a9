"""A mention's head word: from the parse if there is one, and otherwise by the language's rule.

`head_tokens` feeds models' features, and cannot change. `likely_head` feeds none, and is closer to
Universal Dependencies.
"""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.document import Document
from corefkit.languages import language_of, plain
from corefkit.languages.language import word_set

_DEEPEST = 60  # a file's heads may go round in a circle


class Tree:
    """A dependency parse as arrays, with an item for each token."""

    def __init__(self, document: Document) -> None:
        size = len(document.tokens)
        own = np.arange(size)
        heads = np.array([-1 if w.head is None else w.head for w in document.syntax], np.int64)
        self.parents = np.where((heads < 0) | (heads >= size), own, heads)  # a root's is itself
        self.depths = np.zeros(size, dtype=np.int64)
        self.yields = np.stack([own, own], axis=1)  # the first and last token under each
        tokens, above = own, own
        for _ in range(_DEEPEST):
            rising = self.parents[above] != above
            tokens, above = tokens[rising], self.parents[above[rising]]
            self.depths[tokens] += 1
            np.minimum.at(self.yields[:, 0], above, tokens)
            np.maximum.at(self.yields[:, 1], above, tokens)

    def heads(self, spans: Ints) -> Ints:
        """The first of the tokens nearest the root, in each span (spans, 2)."""
        heads, (starts, ends) = spans[:, 0].copy(), spans.T
        rows = np.arange(len(spans))
        for step in range(1, int((ends - starts).max(initial=0))):
            rows = rows[starts[rows] + step < ends[rows]]
            higher = rows[self.depths[starts[rows] + step] < self.depths[heads[rows]]]
            heads[higher] = starts[higher] + step
        return heads


def head_tokens(spans: Ints, words: Sequence[str], tree: Tree | None, language: str) -> Ints:
    """For spans (spans, 2) of a document's plain words."""
    if tree:
        return tree.heads(spans)
    rule = language_of(language).head
    return np.array([a + rule(words[a:b]) for a, b in spans.tolist()], dtype=np.int64)


class _Rule(NamedTuple):
    """A noun phrase is some words that open it, a core, and from a closing word on, the rest."""

    opening: Set[str] = frozenset()  # determiners, and in a head-first language, early adjectives
    closing: Set[str] = frozenset()  # prepositions, conjunctions, relative pronouns, auxiliaries
    is_head_first: bool = False  # within the core
    capitalises_nouns: bool = False
    common_in_names: Set[str] = frozenset()  # nouns that head a name, as in "Manila Bay"
    modifier_endings: tuple[str, ...] = ()  # a comma or "and" after an adjective ends nothing


_ENGLISH = _Rule(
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
_SCANDINAVIAN = _Rule(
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
_DUTCH = _Rule(
    word_set("de het een den der des 't die dat deze dit zijn haar hun mijn uw onze al alle"),
    word_set(
        "van in op aan met voor uit naar bij over onder tot door om te tegen zonder tusschen "
        "tussen der des die dat wat waar waarin waarop waarvan welke wiens als en of"
    ),
)
_GERMAN = _Rule(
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
_FRENCH = _Rule(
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
_SPANISH = _Rule(
    word_set(
        "el la los las lo un una unos unas a al de del en con por para este esta estos estas ese "
        "esa esos esas aquel aquella mi mis tu tus su sus nuestro nuestra nuestros nuestras todo "
        "toda todos todas otro otra otros otras cada algún alguna algunos algunas ningún ninguna "
        "varios varias muchos muchas ambos ambas cualquier mismo misma propio propia gran grandes "
        "buen buena nuevo nueva nuevos nuevas primer primera primeros segundo segunda último "
        "última últimos últimas próximo próxima pasado pasada actual principal principales mayor "
        "mejor único única ex más muy dos tres cuatro cinco seis siete ocho nueve diez"
    ),
    word_set("de del que y o"),
    is_head_first=True,
)
_ITALIAN = _Rule(
    word_set(
        "il lo la i gli le l' un uno una un' questo questa questi queste quel quello quella quei "
        "quelle mio mia miei mie tuo tua tuoi tue suo sua suoi sue nostro nostra loro tutti tutte "
        "altro altra altri altre ogni due tre"
    ),
    word_set("di del della dei delle che e o"),
    is_head_first=True,
)
_RULES = {
    "en": _ENGLISH, "nl": _DUTCH, "de": _GERMAN, "fr": _FRENCH, "es": _SPANISH, "it": _ITALIAN,
    **dict.fromkeys(["no", "nb", "nn", "da", "sv"], _SCANDINAVIAN),
    **dict.fromkeys(["id", "ms", "vi", "th", "ar", "he", "fa"], _Rule(is_head_first=True)),
}  # fmt: skip
_HEAD_FINAL = ("zh", "ja", "ko", "tr", "hu", "hi")  # even clauses come before the noun
_BREAKS = word_set(", ( [ : ; — – -- . ! ?")
_COORDINATING = word_set(", and or og eller")
_SHORT = 3  # letters. With no word lists, a word this short is taken for a function word


def likely_head(tokens: Sequence[str], language: str) -> int:
    """Which of a mention's tokens is its head, going by the tokens alone."""
    words = list(map(plain, tokens))
    real = [n for n, word in enumerate(words) if any(map(str.isalnum, word)) and word != "'s"]
    if not real or language in _HEAD_FINAL:
        return real[-1] if real else 0
    rule = _RULES.get(language) or _neutral_rule(tokens)
    core: list[int] = []
    for n in range(real[0], real[-1] + 1):
        if core and words[n] in _COORDINATING and words[core[-1]].endswith(rule.modifier_endings):
            continue
        is_hyphenated = "-" in words[n - 1 : n + 2]
        if core and not is_hyphenated and (words[n] in _BREAKS or words[n] in rule.closing):
            break
        if n in real:
            core.append(n)
    content = [n for n in core if words[n] not in rule.opening] or core[-1:]
    if rule.is_head_first:
        return next((n for n in content if not words[n][0].isdigit()), content[0])
    if rule.capitalises_nouns:
        nouns = [n for n in content if tokens[n][0].isupper()]
        return next((n for n in nouns if n != real[0]), (nouns or content)[-1])
    head = next((n for n in reversed(content) if not words[n][0].isdigit()), content[0])
    if rule.common_in_names and (words[real[0]] == "the" or words[head] in rule.common_in_names):
        return head
    # Any other name's head is its first word.
    while head - 1 in content and tokens[head][0].isupper() and tokens[head - 1][0].isupper():
        head -= 1
    return head


def _neutral_rule(tokens: Sequence[str]) -> _Rule:
    short = {plain(token) for token in tokens if len(token) <= _SHORT and token.islower()}
    first = {plain(tokens[0])} if len(tokens[0]) <= _SHORT else set()
    return _Rule(short | first, short)
