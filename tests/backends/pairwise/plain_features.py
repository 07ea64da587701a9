"""CROC's 30 features one pair at a time, straight from their definitions."""

from bisect import bisect
from itertools import accumulate

FIELDS = {
    "type": "category", "def": "definiteness", "gender": "gender", "number": "number",
    "en": "entity_type", "new": "new",
}  # fmt: skip


def plain_features(document, mentions, pairs):
    """For each pair of indices, its features as a person would write them."""
    tokens = [token.lower() for token in document.tokens]
    speakers = document.speakers or [None] * len(tokens)
    turns = [turn.start for turn in document.turns]
    characters = [0, *accumulate(len(token) + 1 for token in document.tokens)]

    def token(index):
        return tokens[index] if 0 <= index < len(tokens) else None

    for first, second in pairs:
        m1, m2 = mentions[first], mentions[second]
        features = {}
        for name, field in FIELDS.items():
            a, b = getattr(m1.attributes, field), getattr(m2.attributes, field)
            features[f"m1_{name}"], features[f"m2_{name}"] = a, b
            features[f"id_{name}"] = None if a is None or b is None else a == b
        words1, words2 = [tokens[n] for n in m1.indices], [tokens[n] for n in m2.indices]
        string1, string2, set1, set2 = " ".join(words1), " ".join(words2), set(words1), set(words2)
        yield features | {
            "id_form": words1 == words2,
            "id_subform": string1 in string2 or string2 in string1,
            "incl_rate": len(set1 & set2) / min(len(set1), len(set2)),
            "com_rate": len(set1 & set2) / len(set1 | set2),
            "distance_mention": second - first,
            "distance_turn": bisect(turns, m2.start) - bisect(turns, m1.start),
            "distance_word": max(0, m2.start - m1.end),
            "distance_char": max(0, characters[m2.start] - characters[m1.end]),
            "embedded": m1.start <= m2.start and m2.end <= m1.end,
            "id_previous": token(m1.start - 1) == token(m2.start - 1),
            "id_next": token(m1.end) == token(m2.end),
            "id_spk": speakers[m1.start] == speakers[m2.start],
        }


def readable(columns, row):
    """One row of the fast features, written in the same way."""
    spelled = {"unknown": None, "yes": True, "no": False}
    values = {name: (column.values[row].item(), column.kind) for name, column in columns.items()}
    return {
        name: spelled.get(kind.labels[value], kind.labels[value]) if kind.labels else value
        for name, (value, kind) in values.items()
    }
