"""The one step from bytes to text."""

import codecs
import re
from typing import NamedTuple

from corefkit.errors import CorefkitError, FormatError

# UTF-32's marks begin with UTF-16's, so they come first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
# Given a free choice, chardet often takes a short Western text for a rare code page.
_GUESSABLE = (
    "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1250", "cp1251", "cp1252", "cp1253",
    "cp1254", "cp1255", "cp1256", "cp874", "mac-roman", "iso8859-2", "iso8859-15", "koi8-r",
    "cp932", "euc-jp", "gb18030", "big5", "cp949",
)  # fmt: skip
_DECLARED = re.compile(
    rb"""\s*<\?xml\s[^>]*encoding=["'](iso-8859-[1-9]|(?:windows-|cp)125[0-7]|koi8-r)["']""",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


class Encoding(NamedTuple):
    name: str
    is_guess: bool = False


def encoding_of(data: bytes, named: str | None = None) -> Encoding:
    """`named` is for what is not plainly Unicode, since a command may read both kinds."""
    for mark, name in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return Encoding(name)
    may_be_wide = b"\0" in data[:1000]  # UTF-16 and UTF-32 can pass for UTF-8
    if data.isascii() and not may_be_wide:
        return Encoding(named or "UTF-8")
    sound = data.decode(errors="ignore")
    stray_bytes = len(data) - len(sound.encode())
    if not stray_bytes and not may_be_wide:
        return Encoding("UTF-8")
    if named:
        return Encoding(named)
    # Mostly UTF-8 means damaged UTF-8, which any other encoding would turn to nonsense.
    if not may_be_wide and stray_bytes <= len(sound) - len(sound.encode("ascii", "ignore")):
        return Encoding("UTF-8")
    if declared := _DECLARED.match(data):
        name = declared[1].decode().upper()
        return Encoding("Windows-1252" if name == "ISO-8859-1" else name)  # as browsers do
    import chardet

    guess = chardet.detect(data, max_bytes=len(data), include_encodings=_GUESSABLE)["encoding"]
    return Encoding(guess, is_guess=True) if guess else Encoding("UTF-8")


def decode(data: bytes, path: str, encoding: Encoding | None = None) -> str:
    """The text, with its line ends untouched and no byte order mark."""
    name = (encoding or encoding_of(data)).name
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        _refuse_binary(data.decode(name, errors="replace"), path)
        line = data[: error.start].decode(name, errors="replace").count("\n") + 1
        raise FormatError(
            path,
            line,
            f"the byte 0x{data[error.start]:02x} is not {name}, which the file is read as.",
            "Name its encoding with --reader encoding=, or mend this line: it may be cut short.",
        ) from None
    _refuse_binary(text, path, is_sound=name.lower().startswith("utf"))
    return text.removeprefix("\ufeff")


def decode_head(data: bytes) -> str:
    """A file's first bytes, well enough to tell its format."""
    return data.decode(encoding_of(data).name, errors="replace").removeprefix("\ufeff")


def check_encoding(name: str) -> None:
    try:
        b"\xff".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise CorefkitError(
            f'unknown encoding "{name}".\nUse one of Python\'s names, such as windows-1252.'
        ) from None


def _refuse_binary(text: str, path: str, *, is_sound: bool = False) -> None:
    """Binary files are seldom sound Unicode, so one that is may have many control characters."""
    head = text[:4000]
    if len(_CONTROL.findall(head)) > (12 + len(head) / 8 if is_sound else 4 + len(head) / 50):
        raise FormatError(
            path, None, "this is a binary file, not text.", "Check the path, or export it as text."
        )
