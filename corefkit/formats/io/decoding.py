"""The one step from bytes to text."""

import codecs
import re

from corefkit.errors import FormatError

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
# What the Mac's accents and quotes look like when read as Windows's.
_MAC_AS_WINDOWS = re.compile(r"[Žˆ‰‡†ƒŸ\ufffd]|[a-z][ÏÒÓÕ]|(?<![A-Za-z])[ÒÛ]")
_DECLARED = re.compile(rb"""\s*<\?xml\s[^>]*encoding=["']([\w-]+)""")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def decode(data: bytes, path: str) -> str:
    """The text, line ends untouched. UTF-8 is taken for it, whatever a file declares."""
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
            "which the file is read as.",
            "Save the file as UTF-8. If it already is, mend this line: it may be cut short.",
        ) from None
    _refuse_binary(text, path, is_sound=encoding.startswith("utf"))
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
            return _legacy_encoding(data)
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    """Windows's Western encoding, unless the file shows that it is in another."""
    declared = _DECLARED.match(data)
    if declared and re.fullmatch(
        rb"(?i)iso-8859-[2-9]|(windows-|cp)125[013-7]|koi8-r", declared[1]
    ):
        return declared[1].decode()
    head = data[:1_000_000]
    runs = _NOT_ASCII.findall(head)
    if sum(map(len, runs)) > 3 * len(runs):
        return "utf-8"  # whole words of another script, in an encoding that cannot be known
    signs = _MAC_AS_WINDOWS.findall(head.decode("windows-1252", errors="replace"))
    return "mac-roman" if 3 * len(signs) >= len(runs) else "windows-1252"


def _refuse_binary(text: str, path: str, *, is_sound: bool = False) -> None:
    """Binary files are seldom sound Unicode, so one that is may have many control characters."""
    head = text[:4000]
    if len(_CONTROL.findall(head)) > (12 + len(head) / 8 if is_sound else 4 + len(head) / 50):
        raise FormatError(
            path, None, "this is a binary file, not text.", "Check the path, or export it as text."
        )
