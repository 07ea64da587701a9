"""A PDF's text in paragraphs. PDFium finds the lines, and their places show how they join."""

import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from typing import Any, NamedTuple

from corefkit.formats.assembly import Located
from corefkit.formats.io.source_text import Source
from corefkit.formats.raw.text import of_paragraphs

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads
_HYPHEN = "\x02"  # what it makes of one at a line's end
_NEVER_UNPACKED = rb"/(?:Subtype\s*/Image|EmbeddedFile)\b"
_MARGIN = 0.12  # of a page's height, in which running heads and page numbers stand
_PAGE_NUMBER = r"(?i)\W*(page\s*)?(\d+|[ivx]+)(\s*(of|/|sur)\s*\d+)?\W*"
_ENDED = r"[.!?:…。][\"'”’»)\]]*\d{0,2}$"
_LABEL = r"[A-Z][\w.]*( [A-Z\d][\w.]*){0,3}: "
_ITEM = r"[•◦▪●■\uf0b7]|(\d{1,2}[.)]|[-–*]) [A-Z]"


class _Line(NamedTuple):
    text: str
    page: int
    left: float
    width: float
    base: float  # from the foot of the page
    size: float  # of its type
    is_in_margin: bool


def read(source: Source) -> Located:
    import pypdfium2 as pdfium

    source.check_unpacked(_unpacked_sizes(data := source.file.read()))
    lines, pictures, size = list[_Line](), [], 0
    try:
        with _ONE_AT_A_TIME, pdfium.PdfDocument(data) as pdf:
            for number in range(pages := len(pdf)):
                with closing(pdf[number]) as page:
                    lines += (own := list(_lines(page, number)))
                    source.check_size(size := size + sum(len(line.text) for line in own))
                    images = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                    if all(line.is_in_margin for line in own) and any(images):
                        pictures.append(number + 1)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            fix = "Save a copy with no password."
            raise source.error(None, "the PDF is encrypted.", fix) from None
        raise source.error(None, "the PDF is damaged.", "Copy or save it again.") from None
    letters = len(re.findall(r"\w", "".join(line.text for line in lines[:1000])))
    if 2 * len(pictures) > pages or 3 * letters <= sum(len(line.text) for line in lines[:1000]):
        cause = "the PDF has no text that can be read: it may be a scan."
        raise source.error(None, cause, "Add the text by OCR, with a program such as OCRmyPDF.")
    source.warn_of(pictures, "page", "with only a picture (if it is a scan, it needs OCR)")
    yield 1, of_paragraphs(_paragraphs(lines), source)


def _unpacked_sizes(data: bytes) -> Iterator[int]:
    """Measure the deflated streams, a piece at a time, since PDFium sets them no limit."""
    for part in data.split(b"endstream"):
        head, *stream = re.split(rb"stream\r?\n", part, maxsplit=1)
        if stream and not re.search(_NEVER_UNPACKED, head.rpartition(b"endobj")[2]):
            inflater, rest = zlib.decompressobj(), stream[0]
            with suppress(zlib.error):
                while not inflater.eof and (piece := inflater.decompress(rest, 2**22)):
                    rest = inflater.unconsumed_tail
                    yield len(piece)


def _lines(page: Any, number: int) -> Iterator[_Line]:
    from pypdfium2 import raw

    found, (_, foot, _, top) = page.get_textpage(), page.get_bbox()
    # A character at a time, since the whole text may not have the same indices.
    codes = (raw.FPDFText_GetUnicode(found.raw, n) for n in range(found.count_chars()))
    text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    for line in re.finditer(rf"\S(?:[^\r\n{_HYPHEN}]*[^\s{_HYPHEN}])?{_HYPHEN}?", text):
        places = [n for n in range(*line.span()) if text[n] != " "]
        sample = (*places[:: len(places) // 5 + 1], places[-1])
        boxes = [found.get_charbox(n, loose=True) for n in sample]
        left, base = boxes[0][0], sorted(box[1] for box in boxes)[(len(boxes) - 1) // 2]
        size = sorted(box[3] - box[1] for box in boxes)[(len(boxes) - 1) // 2]
        is_in_margin = min(base - foot, top - base) < _MARGIN * (top - foot)
        words = line[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield _Line(words, number, left, boxes[-1][2] - left, base, size, is_in_margin)


def _paragraphs(lines: Sequence[_Line]) -> Iterator[str]:
    """Small type that falls within a sentence, as a footnote does, follows its paragraph."""
    sizes = Counter[float]()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    [(body, _)] = sizes.most_common(1)
    steps = [(a.base - b.base) / a.size for a, b in pairwise(lines) if a.size > 0]
    steps = sorted(step for step in steps if 0.7 < step < 3) or [1]
    pitch = steps[len(steps) // 4]  # from line to line in a paragraph, as a multiple of the size
    words = {word for line in lines for word in re.findall(r"\w+-\w+", line.text.lower())}
    paragraphs: list[list[_Line]] = []
    current: list[_Line] = []
    for line in _without_furniture(lines, body) or lines:
        last = current[-1] if current else line
        is_small = line.size < 0.92 * body < last.size and not _is_beside(last, line)
        is_sideways = line.width < len(line.text) and last.width > len(last.text)
        if (is_small or is_sideways) and not re.search(_ENDED, last.text):
            if paragraphs[-1] is current or not _goes_on(paragraphs[-1], line, pitch):
                paragraphs.append([])
            paragraphs[-1].append(line)
        elif current and _goes_on(current, line, pitch):
            current.append(line)
        else:
            paragraphs.append(current := [line])
    for paragraph in paragraphs:
        text = "".join(_before(a, b, words) for a, b in pairwise(paragraph)) + paragraph[-1].text
        yield text.replace(_HYPHEN, "-")


def _without_furniture(lines: Sequence[_Line], body: float) -> list[_Line]:
    """Leave out page numbers, and what a nearby page's margin repeats but for its numbers."""

    def key(line: _Line, page: int) -> tuple[str, int, int]:
        is_heading = line.size > 1.1 * body
        return line.text if is_heading else re.sub(r"\d+", "0", line.text), round(line.base), page

    met = {key(line, line.page) for line in lines if line.is_in_margin}
    bases: dict[int, list[float]] = {}
    for line in lines:
        bases.setdefault(line.page, []).append(line.base)

    def is_furniture(line: _Line) -> bool:
        if re.fullmatch(_PAGE_NUMBER, line.text) and line.size < 1.3 * body:
            return line.is_in_margin or line.base == min(bases[line.page])
        return line.is_in_margin and any(key(line, line.page + n) in met for n in (-2, -1, 1, 2))

    return [line for line in lines if not is_furniture(line)]


def _is_beside(last: _Line, line: _Line) -> bool:
    """Whether the two are level, as the rest of a line is after a raised figure."""
    return line.page == last.page and abs(last.base - line.base) < 0.6 * max(last.size, line.size)


def _goes_on(paragraph: Sequence[_Line], line: _Line, pitch: float) -> bool:
    last = paragraph[-1]
    has_ended = bool(re.search(_ENDED, last.text))
    is_mid_sentence = last.text[-1] == _HYPHEN or (line.text[0].islower() and not has_ended)
    if is_mid_sentence or _is_beside(last, line):
        return True
    is_below = line.page == last.page and line.base < last.base
    step = (last.base - line.base) / max(last.size, 1)
    # Was there room for the next word? A line that ends no sentence must have had much more.
    room = max(each.width for each in (*paragraph[-4:], line)) - last.width
    word = line.width * (len(line.text.split()[0]) + 2) / len(line.text)
    return not (
        abs(line.size - last.size) > 0.1 * last.size
        or (is_below and step > 1.25 * pitch and (has_ended or step > 1.5 * pitch))
        or room > word + (0 if has_ended else last.width / 2)
        or (has_ended and is_below and len(paragraph) > 1 and line.left > last.left + line.size / 2)
        or re.match(_ITEM, line.text)
        or (has_ended and re.match(_LABEL, line.text))
    )


def _before(last: _Line, line: _Line, words: set[str]) -> str:
    """A line as it stands before the next. A hyphen stays if the word has one elsewhere."""
    if not last.text.endswith(_HYPHEN):
        return last.text + " " * (line.text[0] not in ",.;:)")
    whole = re.search(rf"\w*{_HYPHEN}\w*", last.text[-40:] + line.text)
    is_known = whole and whole[0].replace(_HYPHEN, "-").lower() in words
    return last.text if is_known or not line.text[0].islower() else last.text[:-1]
