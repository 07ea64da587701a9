"""The encoder's tokeniser, in a compiled folder.

Loading all of a Unigram vocabulary, such as XLM-R's, takes longer than reading a page. So its
pieces lie sorted on disk, and each batch's tokeniser has only those that its words contain.
"""

import json
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_SETTINGS, _PIECES = "tokenizer.json", "pieces.npy"


def write_tokeniser(folder: Path, serialised: str) -> None:
    settings = json.loads(serialised) | {"padding": None, "truncation": None}
    model, added = settings["model"], settings["added_tokens"]
    if model["type"] == "Unigram" and not model.get("byte_fallback"):
        pieces = model["vocab"]
        if all(each["id"] < len(pieces) for each in added):
            # Every tokeniser begins with these. The rarest piece sets an unknown letter's score.
            rarest = min(range(len(pieces)), key=lambda n: pieces[n][1])
            kept = list(dict.fromkeys([model["unk_id"], rarest, *(each["id"] for each in added)]))
            model |= {"vocab": [pieces[n] for n in kept], "unk_id": 0}
            for each in added:
                each["id"] = kept.index(each["id"])
            rows = [(text.encode(), score, n) for n, (text, score) in enumerate(pieces)]
            width = max(len(row[0]) for row in rows)
            columns = [("text", f"S{width}"), ("score", "f8"), ("id", "i4")]
            np.save(folder / _PIECES, np.array(sorted(rows), columns))
    (folder / _SETTINGS).write_text(json.dumps(settings), "utf-8")


def read_tokeniser(folder: Path) -> Callable[[list[str]], list[list[int]]]:
    """Make the function that gives each word's subwords."""
    tokeniser = Tokenizer.from_file(str(folder / _SETTINGS))
    encode = partial(tokeniser.encode, add_special_tokens=False)
    if not (folder / _PIECES).exists():
        return lambda words: [encode(word).ids for word in words]
    table, bare = np.load(folder / _PIECES), tokeniser.model
    texts, kept = np.ascontiguousarray(table["text"]), tokeniser.get_vocab()
    firsts = texts.searchsorted([text.encode() for text in sorted(kept, key=kept.__getitem__)])

    def split(words: list[str]) -> list[list[int]]:
        tokeniser.model = bare  # which knows next to nothing, and so spells each word out
        spelt = ("".join(encode(word).tokens) for word in words)
        parts = {w[a:b] for w in spelt for a, b in combinations(range(len(w) + 1), 2)}
        wanted = np.array([part.encode() for part in parts], texts.dtype)
        places = texts.searchsorted(wanted).clip(max=len(texts) - 1)
        own = table[[*firsts, *np.setdiff1d(places[texts[places] == wanted], firsts)]]
        tokeniser.model = Unigram([(text.decode(), score) for text, score, _ in own.tolist()], 0)
        return [own["id"][encode(word).ids].tolist() for word in words]

    return split
