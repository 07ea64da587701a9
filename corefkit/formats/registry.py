"""Every format, and how a file's is told. A new format is one module and one line here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from corefkit.document import Document
from corefkit.errors import CorefkitError, unknown
from corefkit.formats import conll, conllu, jsonl, tei, text
from corefkit.formats.assembly import Located
from corefkit.formats.source import Source

HEAD_SIZE = 65_536  # how much of a file tells its format

Reader = Callable[[Source], Located]
Writer = Callable[[Iterable[Document]], Iterator[str]]


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...]
    recognise: Callable[[str], bool] | None
    read: Reader
    write: Writer | None = None
    keeps: tuple[str, ...] = ()  # of the layers in `writing.LAYERS`


_CONLLU_KEEPS = (
    "speakers", "non-referring mentions", "discontinuous mentions", "empty nodes", "heads",
    "attributes", "syntax", "genres",
)  # fmt: skip
_JSONL_KEEPS = (*_CONLLU_KEEPS, "mentions of one entity that cross", "raw text", "your own fields")

# In the order in which they are tried on a file's content.
FORMATS = {
    each.name: each
    for each in (
        Format(
            "jsonl",
            (".jsonl", ".jsonlines"),
            jsonl.recognise,
            jsonl.read,
            jsonl.write,
            _JSONL_KEEPS,
        ),
        Format("tei", (".tei",), tei.recognise, tei.read),
        Format(
            "conll", (".conll", "_conll"), conll.recognise, conll.read, conll.write, ("speakers",)
        ),
        Format("conllu", (".conllu",), conllu.recognise, conllu.read, conllu.write, _CONLLU_KEEPS),
        Format("text", (".txt", ".text", ".md"), None, text.read),
    )
}
WRITTEN = [name for name, each in FORMATS.items() if each.write]


def by_name(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise unknown("format", name, FORMATS)
    return FORMATS[name.lower()]


def by_ending(path: str) -> Format | None:
    path = path.lower().removesuffix(".gz")
    return next((each for each in FORMATS.values() if path.endswith(each.endings)), None)


def by_content(head: str) -> Format | None:
    return next(
        (each for each in FORMATS.values() if each.recognise and each.recognise(head)), None
    )


def detect(source: Source) -> Format:
    """The content decides, since endings mislead. A name with no ending is taken for text."""
    found = by_content(source.text[:HEAD_SIZE]) or by_ending(source.path)
    if found is None and PurePath(source.path).suffix:
        raise source.error(
            None,
            "the format cannot be told from the content or the name.",
            f"Name it with --from: {', '.join(FORMATS)}.",
        )
    return found or FORMATS["text"]


def for_writing(name: str | None, path: str) -> Format:
    found = by_name(name) if name else by_ending(path)
    if found is None or found.write is None:
        cause = f"{found.name} is only read" if found else f"the format of {path} is not clear"
        raise CorefkitError(f"{cause}.\nChoose one to write with --to: {', '.join(WRITTEN)}.")
    return found
