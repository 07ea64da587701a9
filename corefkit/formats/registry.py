"""Every format, and how a file's is told. A new format is one module and one entry here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import IO, Any

from corefkit.document import Document
from corefkit.errors import CorefkitError, unknown
from corefkit.formats.assembly import Located
from corefkit.formats.columns import conll, conllu, conllua, crac
from corefkit.formats.datasets import gap, tne, winobias
from corefkit.formats.documents import mail, office, pdf, subtitles
from corefkit.formats.io.input_files import File
from corefkit.formats.io.source_text import Source
from corefkit.formats.json import chunk_lines, jsonl, labelstudio, records
from corefkit.formats.layers import Layer
from corefkit.formats.raw import parquet, table, text
from corefkit.formats.standoff import brat, glozz, masxml, mmax2, sacr, tei, webanno
from corefkit.formats.views import document_table, mention_table, viewer

HEAD_SIZE = 65_536  # how much of a file tells its format
_SIGNATURES = {b"%PDF-": "pdf", b"{\\rtf": "rtf"}


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    endings: tuple[str, ...]
    recognise: Callable[[str], bool] | None
    read: Callable[[Source], Located] | None
    reader_keys: tuple[str, ...] = ()  # of --reader
    companions: tuple[str, ...] | None = None  # if a document is several files, the text's endings
    # A writer gives one file's text for many documents, or one document's files by their endings.
    write: Callable[[Iterable[Document]], Iterator[str]] | None = None
    write_each: Callable[[Document], dict[str, str]] | None = None
    write_binary: Callable[[Iterable[Document], IO[bytes]], None] | None = None
    folder_files: Mapping[str, str] = field(default_factory=dict)
    keeps: Set[Layer] = frozenset()
    between: bytes | None = None  # a pattern that ends where a document begins
    is_raw: bool = False  # it is read as text with no annotation
    is_binary: bool = False  # its reader opens the file, and its source has no text

    def writing_with(self, **settings: Any) -> "Format":
        """Make a copy whose writers of text are given these keyword arguments."""
        return replace(
            self,
            write=self.write and partial(self.write, **settings),
            write_each=self.write_each and partial(self.write_each, **settings),
        )


_ROWS = {Layer.TOKENS, Layer.CROSSING}
_SENTENCES = {Layer.SENTENCES, Layer.SPEAKERS, Layer.MID_LINE_SPEAKERS}
_CROSSINGS = {Layer.CROSSING, Layer.SELF_CROSSING}
_TYPED = {Layer.NON_REFERRING, Layer.TYPES}
_LINKS = {Layer.SPLIT_ANTECEDENTS, Layer.BRIDGING}
_TREEBANK = _ROWS | _SENTENCES | _TYPED | _LINKS | {Layer.GENRES, Layer.SYNTAX, Layer.MINIMAL}
_A_VIEW = set(Layer)  # nobody expects to get the document back, so nothing counts as lost
_STANDOFF = _TYPED | {Layer.TEXT, Layer.ATTRIBUTES, Layer.ENTITY_TYPES}

DOCUMENTS = (
    Format("pdf", (".pdf",), None, pdf.read, is_raw=True, is_binary=True),
    Format("docx", (".docx",), None, office.read, is_raw=True, is_binary=True),
    Format("odt", (".odt",), None, office.read, is_raw=True, is_binary=True),
    Format("rtf", (".rtf",), None, office.read, is_raw=True, is_binary=True),
    Format("epub", (".epub",), None, office.read_epub, is_raw=True, is_binary=True),
    Format("xlsx", (".xlsx",), None, office.read_xlsx, is_raw=True, is_binary=True),
    Format("eml", (".eml",), mail.recognise, mail.read, is_raw=True, is_binary=True),
    Format("xhtml", (".xhtml",), None, text.read_xhtml, is_raw=True),
    Format("subtitles", (".srt", ".vtt"), subtitles.recognise, subtitles.read, is_raw=True),
)
# In the order in which they are tried on a file's content.
_FORMATS = (
    *DOCUMENTS,
    Format(
        "labelstudio", (), labelstudio.recognise, labelstudio.read, labelstudio.READER_KEYS,
        write=labelstudio.write,
        keeps=_TYPED | _CROSSINGS | {Layer.TEXT, Layer.GENRES, Layer.FIELDS, Layer.ENTITY_TYPES},
    ),
    Format(
        "webanno", (), webanno.recognise, webanno.read, webanno.READER_KEYS,
        write_each=webanno.write,
        keeps=_TYPED | _CROSSINGS | {Layer.TOKENS, Layer.SENTENCES, Layer.ENTITY_TYPES},
    ),
    Format(
        "jsonl", (".jsonl", ".jsonlines"), records.recognise, jsonl.read, write=jsonl.write,
        keeps=set(Layer), between=rb"\}\s*\n(?=\{)",
    ),
    Format(
        "csv", (".csv", ".tsv"), table.recognise, table.read, table.READER_KEYS,
        write=mention_table.write, keeps=_A_VIEW, is_raw=True,
    ),
    Format(
        "parquet", (".parquet",), None, parquet.read, parquet.READER_KEYS,
        write_binary=document_table.write, keeps=_A_VIEW, is_raw=True, is_binary=True,
    ),
    Format("tei", (".tei", "-urs.xml"), tei.recognise, tei.read),
    Format("masxml", ("-game.xml",), masxml.recognise, masxml.read, masxml.READER_KEYS),
    Format("mmax2", (".mmax",), mmax2.recognise, mmax2.read, mmax2.READER_KEYS, companions=()),
    Format("glozz", (".aa",), glozz.recognise, glozz.read, glozz.READER_KEYS, companions=(".ac",)),
    Format(
        "conll", (".conll", "_conll", "_skel"), conll.recognise, conll.read, write=conll.write,
        keeps=_ROWS | _SENTENCES, between=rb"\n(?=# ?begin document)",
    ),
    Format(
        "conllua", (".conllua",), conllua.recognise, conllua.read, write=conllua.write,
        keeps=_TREEBANK | {Layer.DISCONTINUOUS, Layer.SELF_CROSSING},
    ),
    Format(
        "conllu", (".conllu",), conllu.recognise, conllu.read, write=conllu.write,
        keeps=_TREEBANK | {Layer.DISCONTINUOUS, Layer.EMPTY_NODES, Layer.HEADS, Layer.ATTRIBUTES}
        | {Layer.ENTITY_TYPES, Layer.PROPERTIES}, between=rb"\n\r?\n(?=# newdoc)",
    ),
    Format(
        "crac", (".crac",), crac.recognise, crac.read, write_each=crac.write,
        keeps=_ROWS | {Layer.NON_REFERRING, Layer.SELF_CROSSING, Layer.MINIMAL},
    ),
    Format(
        "brat", (".ann",), brat.recognise, brat.read, brat.READER_KEYS, companions=(".txt",),
        write_each=brat.write, folder_files=brat.CONFIGURATION,
        keeps=_STANDOFF | _CROSSINGS | {Layer.DISCONTINUOUS},
    ),
    Format(
        "sacr", (".sacr",), sacr.recognise, sacr.read, write_each=sacr.write,
        keeps=_STANDOFF | {Layer.SPEAKERS, Layer.PROPERTIES},
    ),
    Format("gap", (), None, gap.read),
    Format("tne", (), None, tne.read),
    Format("winobias", (), None, winobias.read),
    Format("dialogue", (), None, text.read, is_raw=True),
    Format("html", (".html", ".htm"), None, None, write=viewer.write, keeps=_A_VIEW),
    Format("text", (".txt", ".text", *text.MARKUPS), None, text.read, is_raw=True),
    Format(
        "resolved", (), None, None, write=text.write_resolved, write_each=text.write_each_resolved,
        keeps=_A_VIEW,
    ),
    Format("chunks", (), None, None, write=chunk_lines.write, keeps=_A_VIEW),
)  # fmt: skip
FORMATS = {each.name: each for each in _FORMATS if each.read}
WRITTEN = {f.name: f for f in _FORMATS if f.write or f.write_each or f.write_binary}
COMMON_KEYS = ("encoding", "markup")  # of --reader, for any format
READER_KEYS = [*dict.fromkeys(key for each in _FORMATS for key in each.reader_keys), *COMMON_KEYS]


def by_name(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise unknown("format", name, FORMATS)
    return FORMATS[name.lower()]


def by_ending(path: str, among: Iterable[Format] = FORMATS.values()) -> Format | None:
    path = path.lower().removesuffix(".gz")
    return next((each for each in among if path.endswith(each.endings)), None)


def by_signature(file: File) -> Format | None:
    """The format of a file that is not text, from its first bytes."""
    if parquet.recognise(file):
        return FORMATS["parquet"]
    head = file.head(5)
    name = office.kind_of(file) if head.startswith(b"PK\3\4") else _SIGNATURES.get(head)
    return FORMATS[name] if name else None


def guess(path: str, head: str) -> Format | None:
    """The content decides, since endings mislead. Braces alone cannot overrule one."""
    named = by_ending(path)
    head = head.replace("\r\n", "\n").replace("\r", "\n").removeprefix('"')
    found = next((each for each in _FORMATS if each.recognise and each.recognise(head)), None)
    if found is FORMATS["sacr"] and (named not in (None, FORMATS["text"]) or text.markup_of(path)):
        return named
    if found is FORMATS["jsonl"] and named is FORMATS["text"] and not jsonl.has_our_keys(head):
        return named
    return found or named


def detect(source: Source) -> Format:
    """A name with no ending is taken for text."""
    found = guess(source.file.path, source.text[:HEAD_SIZE])
    if found is None and PurePath(source.file.path).suffix:
        cause = "the format cannot be told from the content or the name."
        raise source.error(None, cause, f"Name it with --from: {', '.join(FORMATS)}.")
    return found or FORMATS["text"]


def for_writing(name: str | None, path: str) -> Format:
    found = by_ending(path, _FORMATS)
    if name and not (found := WRITTEN.get(name.lower()) or FORMATS.get(name.lower())):
        raise unknown("format", name, WRITTEN)
    if found is None or found.name not in WRITTEN:
        cause = f"{found.name} is only read" if found else f"the format of {path} is not clear"
        raise CorefkitError(f"{cause}.\nChoose one to write with --to: {', '.join(WRITTEN)}.")
    if found.name == "csv" and path.lower().endswith((".tsv", ".tsv.gz")):
        return found.writing_with(delimiter="\t")
    return found
