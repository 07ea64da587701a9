"""Speakers from the names in capitals that head a play's speeches."""

from corefkit.text.tokeniser import tokenise
from corefkit.text.transcripts import headed_speakers


def speakers(text):
    return headed_speakers(tokenise(text, "en", "play"))


def test_a_heading_holds_until_the_next():
    found = speakers("A room. OLD KING. Go. I wait. MAID (aside). No. OLD KING. Why? MAID. Rain.")
    assert found == (
        *[None] * 3, *["OLD KING"] * 8, *["MAID"] * 7, *["OLD KING"] * 5, *["MAID"] * 4,
    )  # fmt: skip


def test_prose_has_none():
    assert speakers("NASA agreed. NASA paid. I left.") == ()
    assert speakers("NASA won. ESA lost. " * 2 + "It rained. " * 40) == ()
