"""The one step from bytes to text."""

import codecs
import re
from contextlib import suppress

from corefkit.errors import CorefkitError, FormatError

# UTF-32's marks begin with UTF-16's, so they come first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
# What a wrong code page makes of accents, dashes and quotation marks.
_GARBLED = (
    r"(?<=[a-z])[À-ÖØ-ÞŠŽŸŒ]"  # a capital within a word
    r"|(?<=[A-Za-z])[^\w\s\0-\x7f’–—·\xad\xb4](?=[A-Za-z])"  # a sign within one
    r"|(?<!\w)[Ð-ÕŇ\u0300-\u06ff](?!\w)"  # a rare or foreign letter by itself
)


def encoding_of(data: bytes, path: str, named: str | None = None) -> str:
    """Tell the encoding. Plain Unicode overrules `named`, as a command may read both kinds."""
    if plain := _unicode(data, named) or named:
        return plain
    import chardet

    # Its confidence is low for any Western text, so it counts as sure where its choice among
    # today's encodings reads as its choice among all. With next to no evidence, as in one
    # sentence, that second choice is a matter of chance, and Windows-1252 stands in for it.
    best, usual = (
        chardet.detect(data, max_bytes=len(data), encoding_era=era, prefer_superset=True)
        for era in (chardet.EncodingEra.ALL, chardet.EncodingEra.MODERN_WEB)
    )
    one, other = best["encoding"] or "UTF-8", usual["encoding"] or "UTF-8"
    if best["confidence"] > 0.9:  # as it is of what XML or HTML declares
        return one
    text = data.decode(other, errors="replace")
    rival = one if best["confidence"] >= 0.1 else "cp1252"
    is_garbled = 2 * len(re.findall(_GARBLED, text)) > len(re.findall(r"[^\0-\x7f]", text))
    if not is_garbled and text == data.decode(rival, errors="replace"):
        return other
    _refuse_binary(text, path)
    cause = "the file is not UTF-8, and its encoding is not clear."
    fix = (
        "Save it as UTF-8, or name its encoding, as in --reader encoding=windows-1252 or mac-roman."
    )
    raise FormatError(path, None, cause, fix)


def _unicode(data: bytes, named: str | None = None) -> str | None:
    for mark, name in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return name
    if b"\0" in data[:1000]:  # UTF-16 and UTF-32 can pass for UTF-8
        return None
    if data.isascii():
        return named or "UTF-8"
    sound = data.decode(errors="ignore")
    # Mostly UTF-8 means damaged UTF-8, which any other encoding would turn to nonsense.
    most_strays = 0 if named else len(sound) - len(sound.encode("ascii", "ignore"))
    return "UTF-8" if len(data) - len(sound.encode()) <= most_strays else None


def decode(data: bytes, path: str, named: str | None = None) -> str:
    """The text, with its line ends untouched and no byte order mark."""
    if not named and b"\0" not in data:
        with suppress(UnicodeDecodeError):  # nearly every file, which is then decoded only once
            _refuse_binary(text := data.decode(), path, is_sound=True)
            return text.removeprefix("\ufeff")
    name = encoding_of(data, path, named)
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        _refuse_binary(data.decode(name, errors="replace"), path)
        line = data[: error.start].decode(name, errors="replace").count("\n") + 1
        cause = f"the byte 0x{data[error.start]:02x} is not {name}, which the file is read as."
        fix = "Name its encoding with --reader encoding=, or mend this line: it may be cut short."
        raise FormatError(path, line, cause, fix) from None
    _refuse_binary(text, path, is_sound=name.lower().startswith("utf"))
    return text.removeprefix("\ufeff")


def decode_head(data: bytes) -> str:
    """A file's first bytes, well enough to tell its format."""
    name = "UTF-8"
    with suppress(FormatError):
        name = encoding_of(data, "")
    return data.decode(name, errors="replace").removeprefix("\ufeff")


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
