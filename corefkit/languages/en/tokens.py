"""Where English words are split otherwise than by spaCy's rules."""

import re
from collections.abc import Iterable

from corefkit.languages.language import Splitter

# spaCy parts a dash only from letters, so it would keep `Smith.--"Robert` whole.
_DASH = re.compile(r"""((?<=[.,;:!?”’"'_])(?:--+|—+)|(?:--+|—+)(?=[“‘"'_]))""")


def split(run: str, rules: Splitter) -> Iterable[str]:
    for number, part in enumerate(_DASH.split(run)):
        yield from [part] if number % 2 else rules(part)
