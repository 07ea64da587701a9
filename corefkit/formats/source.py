"""The one step from bytes to text, and the file as every reader sees it."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from corefkit.errors import FormatError, counted, place, warn

# UTF-32's marks begin with UTF-16's, so they come first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


class ReadOptions(NamedTuple):
    """What a user may say about the files. None leaves it to the file."""

    format: str | None = None
    language: str | None = None
    fallback_language: str | None = None  # for raw text, in place of a guess
    response: bool = False  # where a file holds gold and predicted entities, take the predicted


@dataclass(frozen=True)
class Source:
    """A decoded file. `path` is how messages name it."""

    path: str
    text: str
    name: str  # for a document that has none of its own
    options: ReadOptions

    def text_language(self, declared: str | None = None) -> str | None:
        """The language in which to tokenise."""
        return self.options.language or declared or self.options.fallback_language

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(), which also breaks at characters that may stand inside a token.
        text = self.text.replace("\r\n", "\n").replace("\r", "\n")
        # Files joined end to end keep their byte order marks.
        return text.replace("\n\ufeff", "\n").split("\n")

    def error(self, line: int | None, cause: str, fix: str) -> FormatError:
        return FormatError(self.path, line, cause, fix)

    def warn_of(self, lines: list[int], noun: str, what: str) -> None:
        """One warning for every case of a fault that the reader got round."""
        if lines:
            warn(f"{place(self.path, min(lines))}: {counted(len(lines), noun)} {what}")


def decode(data: bytes, path: str) -> str:
    """The text, line ends untouched. What a file declares is ignored: corpora get it wrong."""
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        _refuse_binary(data.decode(encoding, errors="replace"), path)
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise FormatError(
            path,
            line,
            f"the byte 0x{data[error.start]:02x} is not {encoding.removesuffix('-sig').upper()}, "
            "as the rest of the file is.",
            "The file is cut short or mixes encodings. Mend this line and save it as UTF-8.",
        ) from None
    _refuse_binary(text, path)
    return text


def decode_head(data: bytes) -> str:
    """A file's first bytes, well enough to tell its format."""
    return data.decode(_encoding(data), errors="replace")


def _encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:1000]
    for encoding, high_bytes in ("utf-16-le", head[1::2]), ("utf-16-be", head[::2]):
        if high_bytes.count(0) > 0.7 * len(high_bytes):
            return encoding
    try:
        data.decode()
    except UnicodeDecodeError:
        # Mostly UTF-8 means damaged UTF-8, which Windows-1252 would turn to nonsense in silence.
        if 2 * len(_UTF8_CHARACTER.findall(data)) < len(_NOT_ASCII.findall(data)):
            return "windows-1252"
    return "utf-8"


def _refuse_binary(text: str, path: str) -> None:
    head = text[:4000]
    if len(_CONTROL.findall(head)) > 4 + len(head) / 50:
        raise FormatError(
            path, None, "this is a binary file, not text.", "Check the path, or export it as text."
        )
