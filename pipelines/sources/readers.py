"""Each kind of file as named texts, which are lists of paragraphs."""

import bz2
import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

Texts = Iterator[tuple[str, list[str]]]

_END = r"""[.!?:…—]["'”’)\]]*$"""
_BACK_MATTER = re.compile(
    "References|See also|Notes|Further [Rr]e(ading|search)|External links|Glossary"
    "|Section (Summary|Quiz)|Review Questions"
)


def plain(path: Path) -> Texts:
    """Read a paragraph from each line."""
    yield f"{path.parent.name}-{path.stem}", _prose(_read(path).splitlines())


def oanc(path: Path) -> Texts:
    """Join wrapped lines. Only a short line shows where a paragraph or a heading ends."""
    lines = [line for line in _read(path).splitlines() if line.strip()]
    width = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    text = ""
    for line, following in pairwise([*lines, "."]):
        has_room = len(line) + len(following.split()[0]) < width - 3
        is_heading = len(line) < width / 2 and not line.endswith(
            " "
        )  # a space comes before italics
        ends = width > 150 or is_heading or (has_room and re.search(_END, line.rstrip()))
        text += line + ("\n" if ends else " ")
    yield f"{path.parent.name}-{path.stem}", _prose(text.splitlines())


def novel(path: Path) -> Texts:
    """Leave out Project Gutenberg's notices, and the book's own front and back matter."""
    text = re.split(r"(?i)\n\W*End of (?:the |this )?Project Gutenberg", _read(path))[0]
    paragraphs = re.split(r"\n\s*\n", text.replace("_", ""))  # which marks italics
    margin = len(paragraphs) // 20
    yield path.stem, [" ".join(each.split()) for each in paragraphs[margin : -margin or None]]


def squality(path: Path) -> Texts:
    for story in map(json.loads, _read(path).rstrip().split("\n")):
        paragraphs = (re.sub(r" (?=[,;:!?]|\.(?! ?\.))", "", p) for p in _html(story["document"]))
        yield story["metadata"]["passage_id"], [p for p in paragraphs if "Transcriber" not in p]


def markdown(path: Path) -> Texts:
    import pyromark

    # Front matter, a site generator's tags, and links that stand for a figure's number.
    markup = r"\A---\n.*?\n---\n|\{[:{%#].*?\}+| ?\(\[\\\[link\\\]\]\([^)]*\)\)"
    text = re.sub(markup, "", _read(path), flags=re.DOTALL).replace(r"\[link\]", "the figure")
    yield path.stem, _html(pyromark.html(text))


def storybook(path: Path) -> Texts:
    """Read a story only if its own licence allows any use."""
    if re.search(r"License: \[(CC-BY|Public Domain)\]", _read(path)):
        yield from markdown(path)


def masc(path: Path) -> Texts:
    """Strip the tags, and leave out the Wall Street Journal, which is in OntoNotes too."""
    with ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if re.search(r"/(spoken|written)/(?!wsj_).*\.txt", name):
                text = re.sub(r"_[^_\s]+(?=\s)", "", archive.read(name).decode(errors="replace"))
                parts = re.split(r"\n\s*\n", text)
                # Some files mark no paragraphs, but all have a line for each sentence.
                lines = (p.splitlines() if p.count(" ") > 400 else [p] for p in parts)
                yield Path(name).stem, [_detokenised(line) for part in lines for line in part]


def wikitext(path: Path) -> Texts:
    _, *parts = re.split(r"(?m)^ = ([^=\n]+) = $", re.sub(" @(.)@ ", r"\1", _read(path)))
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        yield title, _prose(map(_detokenised, text.splitlines()))


def wikipedia_dump(path: Path) -> Texts:
    import mwparserfromhell

    # References, tables, lists, and pictures with their captions.
    markup = r"(?ms)<ref[^>]*/>|<ref.*?</ref>|^\{\|.*?^\|\}|^(?:[*#:;]|\[\[(?:File|Image):)[^\n]*"
    for page in ElementTree.fromstring(bz2.decompress(path.read_bytes())).iterfind("{*}page"):
        code = re.sub(markup, "", page.findtext("{*}revision/{*}text", ""))
        code = re.sub(r"\{\{convert\|([^|}]+)\|([^|}]+)[^}]*\}\}", r"\1 \2", code)
        text = re.sub(r" ?\([ ,;]*\)", "", mwparserfromhell.parse(code).strip_code())
        yield page.findtext("{*}title", ""), _prose(text.splitlines())


def squad(path: Path) -> Texts:
    """Read the paragraphs that the questions are about, which are not always neighbours."""
    for article in json.loads(_read(path))["data"]:
        paragraphs = (each["context"].lstrip("\ufeff") for each in article["paragraphs"])
        yield article["title"], _prose(paragraphs)


def tei(path: Path) -> Texts:
    paragraphs = ElementTree.parse(path).iterfind("{*}text/{*}body//{*}p")
    yield path.stem, [" ".join("".join(each.itertext()).split()) for each in paragraphs]


def treebank(path: Path) -> Texts:
    """Gather sentences into texts by their ids, which end in a number."""
    sentences = re.findall(r"(?ms)^# sent_id = (\S+)_\d+\w*$.*?^# text = (.*?)$", _read(path))
    for name, own in groupby(sentences, lambda each: each[0]):
        yield name, [" ".join(text for _, text in own)]


def casino(path: Path) -> Texts:
    """Name the two speakers A and B, and leave out their clicks, such as `Submit-Deal`."""
    for chat in json.loads(_read(path)):
        turns = [
            f"{'A' if turn['id'].endswith('1') else 'B'}: {' '.join(turn['text'].split())}"
            for turn in chat["chat_logs"]
            if not re.fullmatch(r"\w+-Deal|Walk-Away", turn["text"])
        ]
        yield str(chat["dialogue_id"]), turns


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def _html(page: str) -> list[str]:
    from lxml.html import document_fromstring

    # Within a body, a page may be empty, or declare an encoding.
    blocks = document_fromstring(f"<body>{page}").iter("p", "h1", "h2", "h3", "h4")
    return _prose(each.text_content() for each in blocks)


def _prose(blocks: Iterable[str]) -> list[str]:
    """Keep the blocks that end as a sentence does, up to the references or exercises."""
    spaced = (" ".join(each.split()) for each in blocks)
    body = takewhile(lambda each: not _BACK_MATTER.fullmatch(each), spaced)
    return [each for each in body if re.search(_END, each[-9:])]


def _detokenised(text: str) -> str:
    text = re.sub(r'" ([^"]*) "', r'"\1"', " ".join(text.split()))
    return re.sub(r"(?<=[(\[$“]) | (?=[,.;:!?%)\]”]|n['’]t\b|['’](?:s|d|m|ll|re|ve)\b)", "", text)
