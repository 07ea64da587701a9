"""Predicted mentions may nest, but not cross."""

from collections.abc import Iterable, Sequence

from corefkit.document import Span


def uncrossed(ranked: Iterable[Sequence[int]], length: int) -> list[Span]:
    """Of spans given best first, keep those that cross no better one, in text order."""
    furthest_end = [0] * (length + 1)  # of the kept spans that start at each position
    earliest_start = [length] * (length + 1)  # of those that end there
    kept = []
    for start, end in ranked:
        runs_past = max(furthest_end[start + 1 : end], default=end) > end
        if runs_past or min(earliest_start[start + 1 : end], default=start) < start:
            continue
        furthest_end[start] = max(furthest_end[start], end)
        earliest_start[end] = min(earliest_start[end], start)
        kept.append(Span(start, end))
    return sorted(kept, key=lambda span: (span.start, -span.end))
