"""MAS-XML, as Phrase Detectives is released: nested markables, and everyone's judgements.

One annotator's anchors are read. Of two, the first counts. Several antecedents are a split
antecedent, which is not identity. Hidden markables, and any that the annotator did not judge, are
left out.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from corefkit.document import Document, Mention, Span, SplitAntecedent, cut_at
from corefkit.formats.assembly import Located, Markable, assemble, closure
from corefkit.formats.attributes import PHRASE_DETECTIVES, sort_out
from corefkit.formats.io.source_text import Source
from corefkit.formats.standoff import xml

READER_KEYS = ("annotator", "mentions")
GOLD, SILVER = "e99", "MPA"

_NON_REFERRING = {"NR": "expletive", "PR": "predicate"}


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and ("<gnomedoc" in head or "<PDante" in head)


def read(source: Source) -> Located:
    from lxml import etree

    root = xml.parse(source)
    tags = source.names("mentions") or ["ne"]
    tokens: list[str] = []
    cuts: list[int] = []
    starts: dict[xml.Element, int] = {}
    spans: dict[xml.Element, Span] = {}
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag == "s":
            cuts.append(len(tokens))
        elif element.tag == "W" and event == "start":
            tokens.append("".join(element.itertext()).strip())
        elif element.tag in tags and starts.setdefault(element, len(tokens)) < len(tokens):
            spans[element] = Span(starts[element], len(tokens))
    if not spans and root.find(".//PDante") is not None:
        around_words = (each.tag for each in root.iter("*") if each.find("W") is not None)
        raise source.unrecognised("mention", "mentions", around_words)
    anchors = _anchors(root, _annotator(root, source)) if spans else {}
    entities, non_referring = assemble(_markables(anchors, spans), source)
    splits = tuple(_splits(anchors, spans))
    sentences = tuple(cut_at(cuts, len(tokens)))
    document = Document(
        source.name, tuple(tokens), sentences, entities, non_referring, split_antecedents=splits
    )
    yield 1, document


def _annotator(root: xml.Element, source: Source) -> str:
    """The one asked for, or else an expert. The players' aggregate must not pass for gold."""
    anchors = list(root.iter("anchor"))
    users = {anchor.get("user_id", "") for anchor in anchors}
    experts = Counter(anchor.get("user_id", "") for anchor in anchors if anchor.get("mode") == "e")
    for user in source.names("annotator") or [GOLD, *(user for user, _ in experts.most_common())]:
        if user in users:
            return str(user)
    players = {anchor.get("user_id") for anchor in anchors if anchor.get("mode") in ("a", "v")}
    raise source.unrecognised("expert annotator", "annotator", users - players or users)


def _anchors(root: xml.Element, annotator: str) -> dict[str, xml.Element]:
    """The annotator's judgement of each markable, by its id."""
    anchors = {}
    for judged in root.iter("PDante"):
        own = [anchor for anchor in judged.iter("anchor") if anchor.get("user_id") == annotator]
        own = [anchor for anchor in own if anchor.get("favoured") == "y"] or own
        if own and judged.get("visibility") != "hidden":
            anchors[judged.get("id")] = own[0]
    return anchors


def _splits(
    anchors: Mapping[str, xml.Element], spans: Mapping[xml.Element, Span]
) -> Iterator[SplitAntecedent]:
    by_id = {element.get("id"): Mention((span,)) for element, span in spans.items()}
    for name, anchor in anchors.items():
        parts = tuple(by_id[part] for part in anchor.get("ante", "").split() if part in by_id)
        if name in by_id and anchor.get("type") == "DO" and len(parts) > 1:
            yield SplitAntecedent(by_id[name], parts)


def _markables(
    anchors: Mapping[str, xml.Element], spans: Mapping[xml.Element, Span]
) -> Iterator[Markable]:
    links = (
        [name, *a.get("ante", "").split()] for name, a in anchors.items() if a.get("type") == "DO"
    )
    entity_of = closure(link for link in links if len(link) == 2)
    for element, span in sorted(spans.items(), key=lambda item: item[1]):
        if (name := element.get("id")) in anchors and element.get("visibility") != "hidden":
            attributes, extra = sort_out(xml.attributes(element) | {"id": ""}, PHRASE_DETECTIVES)
            kind = _NON_REFERRING.get(anchors[name].get("type"))
            mention = Mention((span,), non_referring_type=kind, attributes=attributes, extra=extra)
            yield Markable(entity_of.get(name, name), mention, element.sourceline)
