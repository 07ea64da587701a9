"""A mail and those that it quotes, each a turn of its sender's. Attachments are not read."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.formats.assembly import Located
from corefkit.formats.io.decoding import decode
from corefkit.formats.io.source_text import Source
from corefkit.text import dialogue, from_text
from corefkit.text.markup import without_html

if TYPE_CHECKING:
    from email.message import MIMEPart

_ADDRESS = r"[\w.+'-]+@[\w.-]+"
_TO = "To|À|An|Para|Aan|Til"
_OTHER_HEADERS = (
    "Sent|Date|Cc|CC|Bcc|Subject|Reply-To|Envoyé|Objet|Gesendet|Datum|Betreff|Enviado el|Fecha|"
    "Asunto|Verzonden|Onderwerp|Sendt|Emne"
)
_HEADERS = (
    r"^(?:(?:[-_]{3}.{0,99}|Begin forwarded message:)\n\s*)?(?:(?:Subject|Date): .*\n){0,2}"
    r"\*?(?:From|De|Von|Van|Fra) ?:\*?"
    rf"(?P<sender>.+)(?:\n\n?\*?(?:{_TO}|{_OTHER_HEADERS}) ?:.*)+"
)
_WROTE = (
    r"^(?:On|Le|Am|El|Op|Den) (?=.{0,30}\d.{0,20}\d:\d\d|.{0,200}\n?.{0,99}@)"
    r"(?P<before>.{0,200}?(?:\n.{0,99}?)?)\s(?:wrote|a écrit|schrieb|escribió|schreef|skrev)"
    r"(?P<after>.{0,99}?(?:<\n.{0,99}?)?): *$"
)
_DATE = r"^[^<@]*\d(?:\s?[AaPp]\.?[Mm]\.?)?(?: [A-Z]{1,2}[SDM]?T| UTC)?,?\s"
_DEEPEST = 50  # quotations within quotations


class _Turn(NamedTuple):
    sender: str  # as a header has it, or empty
    to: str
    text: str


def recognise(head: str) -> bool:
    headers = re.match(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*", head)
    names = set(re.findall(r"(?m)^[\w-]+", headers[0].lower() if headers else ""))
    return "from" in names and bool(names & {"mime-version", "message-id", "received"})


def read(source: Source) -> Located:
    from email import message_from_bytes, policy

    def header(name: str, value: str) -> Any:  # parsing takes quadratic time in the length
        return policy.default.header_factory(name, value[:3000].strip())

    data = source.file.read().removeprefix(codecs.BOM_UTF8)
    if b"\0" in data[:10]:  # saved as UTF-16
        data = decode(data, source.file.path).encode()
    data = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data)  # servers may pad a soft line break
    try:
        mail = message_from_bytes(data.lstrip(), policy=policy.default.clone(header_factory=header))
        sender, to, subject = (str(mail.get(name, "")) for name in ("from", "to", "subject"))
        body = _body(mail, source)
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise source.error(None, "the mail's headers are damaged.", "Save it again.") from None
    if mail.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise source.error(None, "the mail is encrypted.", "Save a decrypted copy.")
    if not (body or subject).strip():
        raise source.error(None, "the mail has no text.", "Save any attachment, and give that.")
    source.check_size(len(body))
    turns = [each for each in _turns(_Turn(sender, to, body)) if each.text.strip()]
    headers = [sender, to, *(header for turn in turns for header in turn[:2])]
    people = [person for header in headers for person in _people(header)]
    names = {address: name for name, address in reversed(people) if name and address}

    def name(header: str) -> str | None:
        found = [names.get(address) or own or address for own, address in _people(header)]
        return found[0] if len(found) == 1 else None

    # The headers stay in the text for whoever reads it, but only the subject is prose.
    turns.insert(0, _Turn(sender, to, subject))
    pairs = [{"speaker": name(turn.sender), "to": name(turn.to)} for turn in turns]
    labels = [_label(pairs[0])] + ["\n" + _label(b) * (a != b) for a, b in pairwise(pairs)]
    labels[0] += "Subject: " * bool(subject)
    text, placed = dialogue.joined([(name(t.sender), t.text.strip()) for t in turns], labels)
    fields = {"turns": pairs, "turn_offsets": [list(turn.characters) for turn in placed]}
    yield 1, replace(source.raw_text(text, turns=placed), fields=fields)


def _label(pair: dict[str, str | None]) -> str:
    headers = {"From": pair["speaker"], "To": pair["to"]}
    return "".join(f"{header}: {who}\n" for header, who in headers.items() if who)


def _body(part: "MIMEPart[Any, Any]", source: Source) -> str:
    if part.is_attachment():
        return ""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        texts = (text for each in part.iter_parts() if (text := _body(each, source)).strip())
        is_choice = part.get_content_subtype() == "alternative"
        return next(texts, "") if is_choice else "\n\n".join(texts)
    data, named = part.get_payload(decode=True), source.options.reader.get("encoding")
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(data, bytes):
        return ""
    with suppress(LookupError):  # mail that says ASCII or Latin-1 is often not
        declared = codecs.lookup(part.get_content_charset("")).name
        named = named or {"ascii": None, "iso8859-1": "cp1252"}.get(declared, declared)
    text = re.sub(r"\r\n?", "\n", decode(data, source.file.path, named))
    if part.get_content_subtype() == "plain":
        return text
    source.check_size(len(text))
    return without_html(from_text(" ".join(text.split()), "en", "", None, markup="html")).text or ""


def _turns(mail: _Turn, depth: int = 0) -> Iterator[_Turn]:
    """Unless it is introduced otherwise, what a mail quotes went the other way.

    quotequail, a library for this, drops the text between an introduction and a later header.
    """
    quoted = _Turn(mail.to, mail.sender, "")
    for is_quoted, lines in groupby(mail.text.split("\n"), lambda line: line[:1] == ">"):
        text = "\n".join(lines)
        if is_quoted and depth < _DEEPEST:
            yield from _turns(quoted._replace(text=re.sub(r"(?m)^> ?", "", text)), depth + 1)
            continue
        start = 0
        for found in re.finditer(f"(?m){_WROTE}|{_HEADERS}", text):
            yield mail._replace(text=text[start : found.start()])
            to = re.search(rf"(?m)^\*?(?:{_TO}) ?:\*?(.*)", found[0])
            sender = found["sender"] or found["after"].strip() or re.sub(_DATE, "", found["before"])
            other = _Turn(sender, to[1] if to else mail.sender * (not found["sender"]), "")
            start = found.end()
            if text[start:].strip():  # what follows has no marks, and is all the other's
                mail, other = other, _Turn(other.to, other.sender, "")
            quoted = other
        yield mail._replace(text=text[start:])


def _people(header: str) -> list[tuple[str, str]]:
    """Each name and address. A quoted header is written for people, and no parser takes it."""
    pieces = re.split(
        rf"[<\[(\"']* ?(?:mailto:)?({_ADDRESS})[>\])\"']*", " ".join(header[:2000].split())
    )
    people: dict[str, tuple[str, str]] = {}
    for names, address in zip(pieces[::2], [*map(str.lower, pieces[1::2]), ""], strict=True):
        listed = [name for each in names.split(";") if (name := each.strip(" ,\"'\t*"))]
        for name in listed or [""] * bool(address):
            own = address if name in listed[-1:] or not name else ""
            name = re.sub(r"^([\w-]+), ([\w. -]+)$", r"\2 \1", name)
            if not (people and name.startswith("(")):  # which is a comment on the last address
                people.setdefault(own or name, (name, own))
    return list(people.values())
