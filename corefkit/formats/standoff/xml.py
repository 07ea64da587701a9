"""XML as corpora write it: its declared encoding is not trusted, nor any entity expanded."""

import re
from typing import Any

from corefkit.formats.io.source_text import Source

Element = Any  # lxml has no annotations of its own

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")


def parse(source: Source) -> Element:
    from lxml import etree

    if (position := source.text.find("<!ENTITY")) >= 0:
        cause = "the file declares an XML entity, and those are never expanded."
        fix = "Remove the declaration, and write the text itself where the entity is used."
        raise source.error(source.line_at(position), cause, fix)
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, collect_ids=False
    )
    text = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), "\n".join(source.lines))
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        cause = f"the XML is not well-formed ({error.msg.partition(', line ')[0].strip()})."
        fix = "Mend it there: the file may be cut short."
        raise source.error(error.lineno or None, cause, fix) from None
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        cause = f"the entity {entity.text} is never expanded."
        raise source.error(entity.sourceline, cause, "Write the character itself in its place.")
    return root


def attributes(element: Element) -> dict[str, str]:
    """The attributes by local name, since some corpora put those in a namespace too."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}
