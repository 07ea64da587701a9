"""Turns with speakers as one document, whose text is theirs unchanged."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

from corefkit.document import Document, Span
from corefkit.text.tokeniser import tokens_at


class Turn(NamedTuple):
    speaker: str | None
    characters: Span


def joined(turns: Iterable[object], labels: Iterable[str] = ()) -> tuple[str, list[Turn]]:
    """Join turns, a line each. Each is `(speaker, text)` or has those keys, or is a TypeError.

    Any `labels` stand before their turns in the text, and are no part of them.
    """
    texts, placed, position = [], [], 0
    for turn, label in zip(turns, chain(labels, repeat("")), strict=False):
        position += len(label)
        match (turn.get("speaker"), turn.get("text")) if isinstance(turn, Mapping) else turn:
            case (str() | int() | None as speaker, str(text)):
                name = None if speaker is None else str(speaker).strip() or None
                placed.append(Turn(name, Span(position, position + len(text))))
                texts.append(label + text)
                position += len(text) + 1
            case _:
                raise TypeError(f"a turn is a speaker and a text, not {turn!r:.40}")
    return "\n".join(texts), placed


def spoken(text: str, turns: Iterable[Turn], tokenise: Callable[[str], Document]) -> Document:
    """Tokenise each turn by itself, so that what lies between turns is no token."""
    offsets: list[Span] = []
    sentences: list[Span] = []
    speakers: list[str | None] = []
    for speaker, (start, end) in turns:
        part, before = tokenise(text[start:end]), len(offsets)
        sentences += (Span(before + a, before + b) for a, b in part.sentences)
        offsets += (Span(start + a, start + b) for a, b in part.offsets)
        name = speaker and unicodedata.normalize("NFC", " ".join(speaker.split()))
        speakers += [name] * len(part.tokens)
    return replace(
        tokenise(""),  # for its name and language
        tokens=tokens_at(text, offsets),
        sentences=tuple(sentences),
        speakers=tuple(speakers),
        text=text,
        offsets=tuple(offsets),
    )
