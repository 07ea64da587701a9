"""A document as a notebook draws it. Notebooks strip scripts and style sheets, so it has none."""

from collections.abc import Iterator
from html import escape

from corefkit.document import Document
from corefkit.languages import OTHER_LANGUAGE
from corefkit.text.bracketing import bracketed, linked

_HUE_STEP = 137.5  # the golden angle, which keeps neighbours apart


class Drawing:
    def __init__(self, document: Document) -> None:
        self._pieces = list(bracketed(document))
        self._names = [entity.name for entity in linked(document)]
        self._language = "" if document.language == OTHER_LANGUAGE else document.language or ""

    def __repr__(self) -> str:
        return "".join(piece.text for piece in self._pieces)

    def _repr_html_(self) -> str:
        # The classes keep Jupyter from taking what lies between two dollar signs for a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" dir="auto" lang="{escape(self._language)}"'
            ' style="white-space:pre-wrap;unicode-bidi:plaintext;line-height:1.9">'
            f"{''.join(self._markup())}</div>"
        )

    def _markup(self) -> Iterator[str]:
        """Boxes in place of brackets, which could be taken for typed ones."""
        within: list[int] = []
        for text, entity, is_mark in self._pieces:
            if not is_mark:
                yield escape(text)
            elif entity is None:
                yield f"<b>{escape(text)}</b>"
            elif text == "[":
                within.append(entity)
                yield self._box(entity)
            else:  # any mention that crosses this one's end is closed and opened again
                depth = len(within) - 1 - within[::-1].index(entity)
                del within[depth]
                yield "</span>" * len(within[depth:])
                yield f'<sub dir="ltr" style="font-size:.65em">{entity}</sub></span>'
                yield from map(self._box, within[depth:])

    def _box(self, entity: int) -> str:
        colour = f"{entity * _HUE_STEP % 360:.0f},70%,50%"
        return (
            f'<span title="{escape(self._names[entity - 1])}" style="padding:0 .1em;'
            f'background:hsla({colour},.2);border:1px solid hsl({colour});border-radius:4px">'
        )
