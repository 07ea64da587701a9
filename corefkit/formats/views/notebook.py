"""A document as a notebook draws it. Notebooks strip scripts and style sheets, so it has none."""

from html import escape

from corefkit.document import Document
from corefkit.text.bracketing import Piece, bracketed, linked

_HUE_STEP = 137.5  # the golden angle, which keeps neighbours apart


class Drawing:
    def __init__(self, document: Document) -> None:
        self._pieces = list(bracketed(document))
        self._names = [entity.name for entity in linked(document)]

    def __repr__(self) -> str:
        return "".join(piece.text for piece in self._pieces)

    def _repr_html_(self) -> str:
        # The classes keep Jupyter from taking what lies between two dollar signs for a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" dir="auto" '
            'style="white-space:pre-wrap;line-height:1.9">'
            f"{''.join(map(self._drawn, self._pieces))}</div>"
        )

    def _drawn(self, piece: Piece) -> str:
        text = escape(piece.text)
        if piece.entity is None:
            return f"<b>{text}</b>" if piece.is_mark else text
        if piece.is_mark:
            text = f"{text[0]}<sub>{text[1:]}</sub>"
        colour = f"hsl({piece.entity * _HUE_STEP % 360:.0f} 70% 50% / .25)"
        name = escape(self._names[piece.entity - 1])
        return f'<span title="{name}" style="background:{colour};padding:.15em 0">{text}</span>'
