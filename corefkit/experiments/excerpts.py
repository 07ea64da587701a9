"""A few scored documents with their mistakes marked, kept with a run for the report's viewer."""

import json
from collections.abc import Sequence
from pathlib import Path

from corefkit._util import from_json, write_text
from corefkit.document import Document, Extent
from corefkit.formats.views.viewer import Pane, Shown
from corefkit.scoring.mistakes import mistakes
from corefkit.scoring.scores import Singletons, scored_entities
from corefkit.scoring.unmarked import judged_pairs

_FILE = "excerpts.json"
_TOKENS, _DOCUMENTS = 25_000, 30
_EARLIER_TOKENS = 5000  # where release 0.1, which stored no gaps, cut a document without a record


def store(
    key: Sequence[Document], response: Sequence[Document], singletons: Singletons, folder: Path
) -> None:
    """Keep as many documents as fit, spread over the split, or else the start of the first."""
    pairs = [pair for pair in judged_pairs(key, response) if pair[0].tokens]
    chosen = pairs[:1]
    for count in range(2, min(len(pairs), _DOCUMENTS) + 1):
        spread = [pairs[number * len(pairs) // count] for number in range(count)]
        if sum(len(gold.tokens) for gold, _ in spread) <= _TOKENS:
            chosen = spread
    shown = [_shown(*pair, singletons).cut(_TOKENS) for pair in chosen]
    write_text(folder / _FILE, [json.dumps(shown)])


def stored(folder: Path) -> list[Shown]:
    """Read a run's excerpts. Each has one view, whose name is empty."""
    try:
        found = from_json(list[Shown], json.loads((folder / _FILE).read_bytes()), _FILE)
    except (OSError, ValueError):
        return []
    return [
        each if each.gaps else each._replace(is_cut=len(each.tokens) == _EARLIER_TOKENS)
        for each in found
    ]


def _shown(key: Document, response: Document, singletons: Singletons) -> Shown:
    gold, given = scored_entities(key, singletons), scored_entities(response, singletons)
    on_key: dict[Extent, str] = {}
    on_response: dict[Extent, str] = {}
    for kind, mentions, _ in mistakes(gold, given):
        remarks = on_key if kind == "missed" else on_response
        for extent in (mention.extent for mention in mentions):
            remarks[extent] = f"{remarks[extent]}, {kind}" if extent in remarks else kind
    panes = [
        Pane.of("Key", gold, key.non_referring, on_key),
        Pane.of("Response", given, response.non_referring, on_response),
    ]
    return Shown.of(key, {"": panes})
