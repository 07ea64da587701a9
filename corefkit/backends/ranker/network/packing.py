"""Windows of any length, laid end to end in rows that an encoder reads in one pass.

A pass costs a GPU much the same however little is in it, so groups of like length would starve it.
Each window keeps its own positions and attends only to itself, so its output does not change.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.inputs import Layout

_ROW_STEP = 16  # a row's length is a multiple of this, as the attention kernels prefer


def first_position(config: Any) -> int | None:
    """Give the number of a window's first position, for an encoder that is known to allow this."""
    if config.model_type in ("roberta", "xlm-roberta", "camembert"):
        return int(config.pad_token_id) + 1
    return 0 if config.model_type == "bert" else None


def packed(layouts: Sequence[Layout], padding: int) -> tuple[Ints, Layout]:
    """Give the rows' subwords, positions and windows (3, rows, length), and one layout for all."""
    windows = [window for layout in layouts for window in layout.windows]
    length = -(-max(map(len, windows)) // _ROW_STEP) * _ROW_STEP
    table, used = np.zeros((3, len(windows), length), np.int64), np.zeros(len(windows), np.int64)
    table[0], places = padding, np.zeros_like(used)
    for number in np.argsort([-len(each) for each in windows], kind="stable"):
        size = len(windows[number])
        row = int(np.argmax(used + size <= length))
        own = table[:, row, used[row] : used[row] + size]
        own[0], own[1], own[2] = windows[number], np.arange(size), number + 1
        places[number] = row * length + used[row]
        used[row] += size
    kept, firsts = [], accumulate((len(each.windows) for each in layouts), initial=0)
    for layout, first in zip(layouts, firsts, strict=False):
        window, within = np.divmod(layout.kept, len(layout.windows[0]))
        kept.append(places[first + window] + within)
    shifts = accumulate(map(len, kept), initial=0)
    starts = [layout.starts + shift for layout, shift in zip(layouts, shifts, strict=False)]
    return table[:, used > 0], Layout(windows, np.concatenate(kept), np.concatenate(starts))
