"""A document in the coreference layer that INCEpTION and WebAnno have built in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from corefkit.document import Document, Mention
from corefkit.formats.characters import utf16_length
from corefkit.formats.flattening import flattened, labelled
from corefkit.formats.linked import NON_REFERRING, is_entity_type
from corefkit.formats.standoff.webanno.table import escape
from corefkit.text import standoff

_HEADER = (
    "#FORMAT=WebAnno TSV 3.3\n#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink"
    "|referenceRelation|referenceType\n\n"
)
_UNSAFE_IN_TEXT = r"[\x00-\x0a\x0c-\x1f\\]"
_UNSAFE_IN_CELLS = r"[\\\[\]|_;*\t\n\r]|->"


def write(document: Document) -> dict[str, str]:
    document = flattened(document, gaps=False)
    if not all(map(str.strip, document.tokens)):
        document = replace(document, text=None, offsets=())  # so that a blank token gets a form
    return {".tsv": _HEADER + "".join(line + "\n" for line in _lines(standoff.with_text(document)))}


def _lines(document: Document) -> Iterator[str]:
    text, offsets, columns = document.text or "", document.offsets, _columns(document)
    stretches = pairwise([0, *chain(*offsets)])
    edges = list(accumulate(utf16_length(text[start:end]) for start, end in stretches))
    for number, (first, last) in enumerate(document.sentences, 1):
        yield ""
        for line in text[offsets[first].start : offsets[last - 1].end].split("\n"):
            yield f"#Text={escape(line, _UNSAFE_IN_TEXT)}"
        for index in range(first, last):
            place = f"{number}-{index - first + 1}\t{edges[2 * index]}-{edges[2 * index + 1]}"
            form = re.sub(r"[\t\r\n]", " ", document.tokens[index])
            yield f"{place}\t{form}\t{columns[index]}\t"


def _columns(document: Document) -> list[str]:
    """Each token's links and types. A non-referring mention is a chain of its own."""
    stacks: list[list[tuple[str, str]]] = [[] for _ in document.tokens]
    ranks = Counter[int]()
    for number, mention in labelled(document):
        ranks[number] += 1
        cells = f"*->{number}-{ranks[number]}", f"{_type(mention)}[{number}]"
        for index in mention.indices:
            stacks[index].append(cells)
    return ["\t".join(map("|".join, zip(*stack, strict=True))) or "_\t_" for stack in stacks]


def _type(mention: Mention) -> str:
    if mention.non_referring_type:
        return escape(f"{NON_REFERRING}:{mention.non_referring_type}", _UNSAFE_IN_CELLS)
    entity_type = mention.extra.get("etype", "")
    return escape(entity_type, _UNSAFE_IN_CELLS) if is_entity_type(entity_type) else "*"
