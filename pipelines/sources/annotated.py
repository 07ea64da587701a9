"""CRAFT and WinoGrande as documents with entities."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from xml.etree import ElementTree

from corefkit import Document, Entity, Mention, Span
from corefkit.document import Unmarked
from corefkit.languages.lists import word_set
from corefkit.text.standoff import covering, tokenised
from pipelines.sources.fetching import files

_OPEN_TERMS = re.compile("unrestricted use|any (lawful )?purpose")
# WinoGrande draws both names of a sentence from one of these lists.
_MEN = word_set(
    "Aaron Adam Benjamin Brett Brian Christopher Craig Dennis Derrick Donald Eric Hunter Ian Jason "
    "Jeffrey Joel Joseph Justin Kenneth Kevin Kyle Lawrence Leslie Logan Matthew Michael Neil "
    "Nelson Nick Randy Robert Ryan Samuel Steven William"
)
_WOMEN = word_set(
    "Amy Angela Betty Carrie Christine Cynthia Elena Emily Erin Felicia Jennifer Jessica Katrina "
    "Kayla Laura Lindsey Maria Mary Megan Monica Natalie Patricia Rachel Rebecca Samantha Sarah "
    "Tanya Victoria"
)
_POSSESSIVES = {"he": "his", "she": "her", "it": "its", "they": "their"}
_DETERMINER = r"(?i)\b(the|an?|my|his|her|their|our|your) $"
_BEFORE_SUBJECT = (
    r"([,.;]|\b(because|so|but|and|since|as|while|although|though|when|that|if|until|after"
    r"|before)) $"
)


def craft() -> list[Document]:
    """The articles whose own copyright notice allows any use."""
    texts = {path.name: path for path in files("craft")}
    return [
        article(path.stem, texts[f"{path.stem}.txt"].read_text("utf-8"), path.read_text("utf-8"))
        for path in texts.values()
        if path.suffix == ".xml"
        and _OPEN_TERMS.search(texts[f"{path.stem}.copyright"].read_text("utf-8"))
    ]


def article(name: str, text: str, knowtator: str) -> Document:
    """Read identity chains and non-referring pronouns, less any discontinuous mention."""
    root = ElementTree.fromstring(knowtator)
    places: dict[str, Span] = {}
    expletives = []
    for annotation in root.iter("annotation"):
        if len(spans := annotation.findall("span")) == 1:
            place = Span(int(spans[0].attrib["start"]), int(spans[0].attrib["end"]))
            places[annotation.attrib["id"]] = place
            if annotation.find("class[@id='Nonreferential pronoun']") is not None:
                expletives.append(place)
    vertices = {
        each.get("id"): places.get(each.attrib["annotation"]) for each in root.iter("vertex")
    }
    chains = defaultdict(list)
    for link in root.iterfind(".//triple[@property='Coreferring strings']"):
        if member := vertices[link.get("object")]:
            chains[link.get("subject")].append(member)
    document = _marked(name, text, [each for each in chains.values() if len(each) > 1], expletives)
    return replace(document, corpus="craft", scheme="craft")


def winogrande() -> list[Document]:
    """The sentences of `train_l` whose blank a pronoun can fill."""
    [path] = files("winogrande")
    cases = map(json.loads, path.read_text("utf-8").splitlines())
    return [document for case in cases if (document := filled(case))]


def filled(case: dict[str, str]) -> Document | None:
    """Put a pronoun in the blank, if it is a subject or a possessive and fits both options."""
    before, _, after = case["sentence"].partition("_")
    options = [case["option1"], case["option2"]][:: 1 if case["answer"] == "1" else -1]
    are_names = set(options) <= _MEN or set(options) <= _WOMEN
    if are_names:
        pronoun: str | None = "he" if options[0] in _MEN else "she"
    else:
        before, had_article = re.subn(r"\b[Tt]he $", "", before)
        pronoun = _pronoun_for_things(options, after) if had_article else None
    places = [_place(option, before, is_name=are_names) for option in options]
    right, wrong = places
    if not (pronoun and right and wrong) or (right.start < wrong.end and wrong.start < right.end):
        return None
    if after.startswith(("'s ", "’s ")):
        pronoun, after = _POSSESSIVES[pronoun], after[2:]
    elif not (re.search(_BEFORE_SUBJECT, before) and after.startswith(" ")):
        return None
    text = before + (pronoun.capitalize() if before.endswith(". ") else pronoun) + after
    blank = Span(len(before), len(before) + len(pronoun))
    document = _marked(case["qID"], text, [[right, blank], [wrong]])
    return replace(document, corpus="winogrande", scheme="gum", unmarked=Unmarked(others=True))


def _pronoun_for_things(options: Sequence[str], after: str) -> str | None:
    """Choose `it` or `they`, if both options and the verb agree in number."""
    are_plural = {each.endswith("s") and not each.endswith("ss") for each in options}
    if verb := re.match(r" (is|was|are|were)\s", after):
        are_plural.add(verb[1] in ("are", "were"))
    return None if len(are_plural) > 1 else "they" if True in are_plural else "it"


def _place(option: str, text: str, *, is_name: bool) -> Span | None:
    """Find an option's first mention. A noun's starts at a determiner just before it."""
    if not (found := re.search(rf"(?i)\b{re.escape(option)}\b", text)):
        return None
    first = found if is_name else re.search(_DETERMINER, text[: found.start()])
    return Span(first.start(), found.end()) if first else None


def _marked(
    name: str, text: str, chains: Sequence[Sequence[Span]], expletives: Sequence[Span] = ()
) -> Document:
    """Tokenise a text whose mentions are ranges of characters. Each range is marked once."""
    ranges = [each for group in (*chains, expletives) for each in group]
    document = tokenised(text, ranges, "en", name)
    taken: set[Span] = set()

    def mentions(group: Sequence[Span], kind: str | None = None) -> list[Mention]:
        spans = {covering(document.offsets, each) for each in group} - taken
        taken.update(spans)
        return [Mention((span,), non_referring_type=kind) for span in spans]

    entities = tuple(Entity(mentions(chain)) for chain in chains)
    non_referring = tuple(mentions(expletives, "expletive"))
    return replace(document, entities=entities, non_referring=non_referring)
