"""XML as corpora write it: its declared encoding is not trusted, nor any entity expanded."""

import re
from typing import Any

from lxml import etree

from corefkit.formats.source import Source

Element = Any  # lxml has no annotations of its own

_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>\n]*\?>")


def parse(source: Source) -> Element:
    if (position := source.text.find("<!ENTITY")) >= 0:
        raise source.error(
            source.text.count("\n", 0, position) + 1,
            "the file declares an XML entity, and those are never expanded.",
            "Remove the declaration, and write the text itself where the entity is used.",
        )
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, collect_ids=False
    )
    try:
        return etree.fromstring(_DECLARATION.sub(r"\1", source.text).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise source.error(
            error.lineno or None,
            f"the XML is not well-formed ({error.msg.partition(', line ')[0].strip()}).",
            "Mend it there: the file may be cut short.",
        ) from None


def attributes(element: Element) -> dict[str, str]:
    """By local name, since some corpora put attributes in a namespace too."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}
