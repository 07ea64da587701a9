"""Ways to damage a file. Most keep its outline, so that a reader gets well into it."""

import gzip
import io
import re
import zipfile

_PIECES = re.compile(rb'"[^"\n]*"|\w+|.', re.DOTALL)
_VALUES = re.compile(rb'"[^"\n]*"|\[[^][]*\]|\{[^{}]*\}|(?<=\t)[^\t\n]+|<[^<>]*>')
_JUNK = [
    *(character.encode() for character in "\t\n\r\0 ()[]{}<>\"'\\/|-_=,;:.#*%&@²٣é😀\u2028\ufeff"),
    *rb'null true [] {} [[]] "" "\ud800" NaN 1e999 1.5 0.1 1-2 &#0; &a; ../ punctuation'.split(),
    b"",
    b"\n\n",
    b"\xff",
]
_NUMBERS = [b"0", b"1", b"2", b"7", b"-1", b"00", b"99999999", b"9" * 20, b"9" * 5000]
_ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", "shift-jis"]


def damaged(data, random):
    if random.random() < 0.03:
        text = data.decode(errors="replace")
        packed = random.choice([gzip.compress(data, mtime=0), None, None])
        data = packed or text.encode(random.choice(_ENCODINGS), errors="replace")
        if random.random() < 0.5:
            return data
    pattern = random.choice([_PIECES, _PIECES, _VALUES, rb"\d+", rb".*\n"])
    if not (found := list(re.finditer(pattern, data))):
        return data + random.choice(_JUNK)
    chosen, other = random.choice(found), random.choice(found)
    before, piece, after = data[: chosen.start()], chosen[0], data[chosen.end() :]
    junk = random.choice(_NUMBERS if piece.isdigit() and random.random() < 0.8 else _JUNK)
    if random.random() < 0.02:  # which shows deep recursion, and time that grows too fast
        repeated = random.choice([piece, junk or piece])
        return before + repeated * (30_000 // len(repeated) + 1) + after
    return random.choice(
        [
            before + junk + after,
            before + junk + after,
            before + junk + piece + after,
            before + other[0] + after,
            before + other[0] + piece + after,
            before + piece + piece + after,
            before + after,
            before + piece if random.random() < 0.3 else before + other[0] + after,
        ]
    )


def zipped(files, random):
    """Half the time, with a few bytes changed."""
    method = random.choice([zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    data = bytearray(buffer.getvalue())
    for _ in range(random.choice([0, 0, 1, 5])):
        data[random.randrange(len(data))] = random.randrange(256)
    return bytes(data)
