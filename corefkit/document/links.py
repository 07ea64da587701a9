"""Links between mentions that are not identity: split antecedents and bridging.

A link's ends are mentions, known by the words that they cover, and each stands for its entity. So
links hold however entities are numbered, ordered or merged.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from corefkit.document.mentions import Extent, Mention, text_order


class SplitAntecedent(NamedTuple):
    """A mention that refers to several entities together, as *they* does to *Ann* and *Bo*.

    `antecedents` has a mention of each of those entities.
    """

    anaphor: Mention
    antecedents: tuple[Mention, ...]


class Bridge(NamedTuple):
    """A mention that is understood through another entity, as *the door* is through *a house*.

    `relation` is the corpus's own name for how, such as `part`.
    """

    anaphor: Mention
    antecedent: Mention
    relation: str | None = None


def splits_among(
    links: Iterable[SplitAntecedent], mentions: Mapping[Extent, Mention]
) -> tuple[SplitAntecedent, ...]:
    """One link for each anaphor, in text order, with each end as `mentions` has it.

    An end that is not there is left out, and so is a link that is then no longer split.
    """
    stated: dict[Mention, set[Extent]] = {}
    for anaphor, antecedents in links:
        if own := mentions.get(anaphor.extent):
            stated.setdefault(own, set()).update(mention.extent for mention in antecedents)
    kept = []
    for anaphor in sorted(stated, key=text_order):
        found = {mentions[extent] for extent in stated[anaphor] if extent in mentions} - {anaphor}
        if len(found) > 1 or len(found) == len(stated[anaphor]) == 1:
            kept.append(SplitAntecedent(anaphor, tuple(sorted(found, key=text_order))))
    return tuple(kept)


def bridges_among(
    links: Iterable[Bridge], mentions: Mapping[Extent, Mention]
) -> tuple[Bridge, ...]:
    """The links that join two of `mentions`, once each and in text order."""
    kept = {
        Bridge(mentions[anaphor.extent], mentions[antecedent.extent], relation or None)
        for anaphor, antecedent, relation in links
        if anaphor.extent in mentions and antecedent.extent in mentions
    }
    ordered = sorted(
        kept, key=lambda b: (text_order(b.anaphor), text_order(b.antecedent), b.relation or "")
    )
    return tuple(link for link in ordered if link.anaphor != link.antecedent)


def nearest(entity: Sequence[Mention], anaphor: Mention) -> Mention:
    """The entity's last mention before the anaphor, or else its first but the anaphor itself."""
    others = sorted((m for m in entity if m.extent != anaphor.extent), key=text_order) or entity
    return next((m for m in reversed(others) if text_order(m) < text_order(anaphor)), others[0])
