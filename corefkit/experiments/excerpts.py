"""A few scored documents with their mistakes marked, kept with a run for the report's viewer."""

import json
from collections.abc import Sequence
from pathlib import Path

from corefkit._util import from_json, write_text
from corefkit.document import Document, Extent
from corefkit.formats.views.viewer import Pane, Shown
from corefkit.scoring import Singletons
from corefkit.scoring.analysis import scored_entities
from corefkit.scoring.mistakes import mistakes
from corefkit.scoring.unmarked import judged_pairs

_FILE = "excerpts.json"
_TOKENS, _DOCUMENTS = 5000, 6


def store(
    key: Sequence[Document], response: Sequence[Document], singletons: Singletons, folder: Path
) -> None:
    """Documents spread over the split, as many as fit. If none does, the start of one."""
    pairs = judged_pairs(key, response)
    chosen: list[tuple[Document, Document]] = []
    room = _TOKENS
    for pair in pairs[:: max(1, len(pairs) // _DOCUMENTS)]:
        if len(chosen) < _DOCUMENTS and 0 < len(pair[0].tokens) <= room:
            chosen.append(pair)
            room -= len(pair[0].tokens)
    shown = [_shown(*pair, singletons) for pair in chosen or pairs[:1]]
    write_text(folder / _FILE, [json.dumps(shown)])


def stored(folder: Path) -> list[Shown]:
    """Each has one view, with no name."""
    try:
        return from_json(list[Shown], json.loads((folder / _FILE).read_bytes()), _FILE)
    except (OSError, ValueError):
        return []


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
    cut = [p._replace(mentions=[m for m in p.mentions if m[0][0][0] < _TOKENS]) for p in panes]
    whole = Shown.of(key, {"": cut})
    lines = [line for line in whole.lines if line[0] < _TOKENS]
    return whole._replace(tokens=whole.tokens[:_TOKENS], lines=lines)
