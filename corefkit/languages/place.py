"""What a language's rules are told of a pronoun, and what they answer."""

from collections.abc import Sequence
from typing import NamedTuple


class Place(NamedTuple):
    """Words are lower-cased, with straight apostrophes, and stop at the sentence's edges."""

    before: Sequence[str]
    word: str
    after: Sequence[str]
    begins_phrase: bool  # a longer mention starts with it
    precedes_mention: bool
    is_repeat: bool  # its entity has been mentioned in this sentence
    apostrophe: str  # the kind that the text uses

    @property
    def previous(self) -> str:
        return self.before[-1] if self.before else ""

    @property
    def next(self) -> str:
        return self.after[0] if self.after else ""

    @property
    def ends_phrase(self) -> bool:
        return not self.next[:1].isalnum()


class Edit(NamedTuple):
    text: str
    before: int = 0  # neighbouring tokens that it replaces with the pronoun
    after: int = 0
