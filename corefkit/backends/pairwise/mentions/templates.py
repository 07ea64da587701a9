"""What the hashed models look at. Saved weights are void if these lists change."""

import numpy as np

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.pairwise.mentions.hashed import Template, Views
from corefkit.backends.pairwise.mentions.outline import Outline

_NEIGHBOURS = 24  # on either side, among the likely spans in text order
_NO_RIVAL = -9.0
_STEP = 1.5  # scores this close count as the same


def edges(views: Views, spans: Ints) -> list[Template]:
    """Describe any span by the words at its edges, and by how well it fits any parse."""
    word, suffix, shape = views.word, views.suffix, views.shape
    first, last = spans[:, 0], spans[:, 1] - 1
    width = np.minimum(last - first, 8)
    alone = np.minimum(width, 1)
    punctuation, capitals = (
        np.minimum(running[last + 1] - running[first], 3)
        for running in (views.punctuation_before, views.capitals_before)
    )
    second, penultimate = np.minimum(first + 1, last), np.maximum(last - 1, first)
    opening, closing, before, after = word[first], word[last], word[first - 1], word[last + 1]
    listed: list[Template] = [
        (width,),
        (opening, width),
        (opening, alone),
        (closing, alone),
        (closing, width),
        (before, alone),
        (after, alone),
        (word[second], alone),
        (word[penultimate], alone),
        (word[np.maximum(last - 2, first)], width),
        (word[np.minimum(first + 2, last)], width),
        (word[np.minimum(first + 3, last)], np.minimum(width, 4)),
        (word[np.maximum(last - 3, first)], np.minimum(width, 4)),
        (opening, closing),
        (opening, word[second]),
        (word[penultimate], closing),
        (before, opening, alone),
        (word[first - 2], before),
        (closing, after, alone),
        (after, word[last + 2]),
        (opening, after, width),
        (opening, suffix[last + 1], alone),
        (suffix[last], alone),
        (suffix[first], alone),
        (suffix[last + 1], alone),
        (suffix[first - 1], alone),
        (views.edge[first], views.edge[last + 1], opening, alone),
        (shape[first - 1], shape[first], views.edge[first], alone),
        (shape[last], shape[last + 1], views.edge[last + 1], alone),
        (shape[first - 1], shape[first], shape[last], shape[last + 1], width),
        (opening, shape[last], width),
        (before, shape[first], shape[last]),
        (punctuation, capitals, width),
    ]
    return listed + (_fit_to_tree(views, spans, alone) if views.tree else [])


def _fit_to_tree(views: Views, spans: Ints, alone: Ints) -> list[Template]:
    assert views.tree
    tag, relation, first, last = views.tag, views.relation, spans[:, 0], spans[:, 1] - 1
    head = views.tree.heads(spans)
    left, right = views.tree.yields[head].T
    starts, ends = np.sign(first - left), np.sign(last - right)
    # What of the head's own the span leaves out on either side.
    before, after = (
        np.where(side > 0, relation[beside], side)
        for side, beside in ((starts, first - 1), (-ends, last + 1))
    )
    return [
        (tag[head], starts, ends),
        (tag[head], relation[head], starts, ends),
        (tag[head], before, after),
        (tag[head], before, relation[first]),
        (tag[head], after, relation[last]),
        (views.word[head], starts, ends),
        (tag[first - 1], tag[first], relation[first], alone),
        (tag[last], relation[last], tag[last + 1], alone),
        (relation[head], tag[head], before, after),
    ]


def rivals(views: Views, spans: Ints, scores: Floats) -> list[Template]:
    """Describe the likely spans, in order of start, by their scores and their neighbours'."""
    around = np.arange(len(spans))[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    around = around.clip(0, max(len(spans) - 1, 0))
    start, end, (a, b) = spans[:, :1], spans[:, 1:], spans.T[:, around]

    def best(related: Flags) -> tuple[Ints, Ints]:
        """Return the best related neighbour's score, in steps, and its span."""
        theirs = np.where(related, scores[around], _NO_RIVAL)
        chosen = around[np.arange(len(spans)), theirs.argmax(axis=1)]
        return _steps(theirs.max(axis=1), _STEP), spans[chosen]

    longer_right, _ = best((a == start) & (b > end))
    longer_left, _ = best((a < start) & (b == end))
    prefix, prefix_span = best((a == start) & (b < end))
    suffix, suffix_span = best((a > start) & (b == end))
    crossing, _ = best(
        ((a < start) & (start < b) & (b < end)) | ((start < a) & (a < end) & (end < b))
    )
    enclosing, _ = best((a < start) & (b > end))
    following, _ = best(a == end + 1)
    word, first, last = views.word, spans[:, 0], spans[:, 1] - 1
    own, width, none = _steps(scores, _STEP), np.minimum(last - first, 5), _NO_RIVAL / _STEP
    alone = np.minimum(width, 1)
    after_prefix = np.where(prefix > none, word[prefix_span[:, 1]], 0)
    before_suffix = np.where(suffix > none, word[suffix_span[:, 0] - 1], 0)
    return [
        (_steps(scores, 0.4),),
        (own, width),
        *(
            (own, other)
            for other in (longer_right, longer_left, prefix, suffix, crossing, enclosing)
        ),
        (prefix, suffix, width),
        (longer_right, longer_left, crossing),
        (after_prefix, prefix > 0),
        (before_suffix, suffix > 0),
        (before_suffix, word[first]),
        (after_prefix, before_suffix, suffix > 0),
        (
            np.where(suffix > none, suffix_span[:, 0] - prefix_span[:, 1], -9).clip(-2, 3),
            prefix > 0,
            suffix > 0,
        ),
        (word[last + 1], longer_right > 0),
        (word[last + 1], following > 0),
        (word[first - 1], longer_left > 0),
        (word[first], alone, longer_right > 0),
        (word[first], alone, longer_left > 0),
        (word[last], alone),
        (views.suffix[last + 1], longer_right > 0),
        (views.tag[first], views.tag[last], views.tag[last + 1]),
    ]


def mention(views: Views, outline: Outline, known: Ints) -> list[Template]:
    """Describe a mention by its words, whether they recur, and its `known` attributes."""
    word, suffix, head = views.word, views.suffix, outline.heads
    first, last = outline.starts, outline.ends - 1
    width, kind = np.minimum(last - first, 5), outline.pronouns
    alone = np.minimum(width, 1)
    pronoun = np.where(alone, 0, word[first])
    head_back, head_ahead, form_back, form_ahead = (
        _magnitude(gaps)
        for recurrence in (outline.head_recurrence, outline.form_recurrence)
        for gaps in (recurrence.back, recurrence.ahead)
    )
    return [
        (width,),
        (word[first], alone),
        (word[np.minimum(first + 1, last)], alone),
        (word[head],),
        (suffix[head],),
        (views.ending[head], word[first]),
        (views.shape[head], views.edge[head], width),
        (word[last], alone),
        (word[head - 1], head > first),
        (word[head + 1], head < last),
        (word[first - 1], kind > 0),
        (word[last + 1], kind > 0),
        (word[first - 1], word[first]),
        (word[first - 2], word[first - 1], pronoun),
        (pronoun, word[last + 1]),
        (pronoun, word[last + 2]),
        (pronoun, word[last + 3]),
        (pronoun, word[last + 1], word[last + 2]),
        (views.edge[first], views.edge[last + 1], kind),
        (head_back, kind),
        (head_ahead, kind),
        (form_back, kind, alone),
        (form_ahead, kind, alone),
        (head_back > 0, form_back > 0, word[first]),
        (head_ahead > 0, word[first]),
        (np.minimum(outline.depths, 2), kind),
        (views.tag[head], views.relation[head]),
        (views.morphology[head],),
        (*known.T[:4], known[:, 5]),
        (known[:, 4], known[:, 5], kind),
    ]


def _steps(scores: Floats, size: float) -> Ints:
    return np.asarray(np.ceil(scores.clip(max=6) / size), dtype=np.int64)


def _magnitude(counts: Ints) -> Ints:
    """Sort counts into the bins 0, 1, 2 to 3, 4 to 7 and so on."""
    return np.asarray(np.minimum(np.frexp(counts)[1], 9), dtype=np.int64)
