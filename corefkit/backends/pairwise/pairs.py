"""One document's pairs: their candidates, and their features in the chosen set."""

from collections.abc import Sequence

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.backends.pairwise import linking
from corefkit.backends.pairwise.features.columns import Columns, Kind
from corefkit.backends.pairwise.features.croc import ORAL, MentionTable, pair_features
from corefkit.backends.pairwise.features.extended import SYNTACTIC, ExtendedTable, extended_features
from corefkit.backends.pairwise.mentions.attributes import Described
from corefkit.backends.pairwise.mentions.outline import Outline
from corefkit.backends.pairwise.options import PairOptions
from corefkit.backends.protocol import Task
from corefkit.document import Document


class Pairs:
    def __init__(
        self,
        document: Document,
        described: Described,
        task: Task,
        options: PairOptions,
        vocabulary: Sequence[str],
    ) -> None:
        self.described, self._task, self._options = described, task, options
        self._table = MentionTable(document, described.mentions)
        outline = Outline(document, described.mentions, task.lists_for(document))
        self.heads = outline.head_keys
        self._extended = None
        if options.features == "extended":
            self._extended = ExtendedTable(document, described, self._table, outline, vocabulary)

    def candidates(self) -> Ints:
        return linking.candidates(self.heads, self._options.candidates, self._options.same_head)

    def features(self, m1: Ints, m2: Ints) -> Columns:
        croc = pair_features(self._table, m1, m2)
        return croc | extended_features(self._extended, m1, m2) if self._extended else croc

    def kinds(self) -> dict[str, Kind]:
        """Give the kind of every feature that can be computed, whatever the document."""
        nothing = np.zeros(0, dtype=np.int64)
        return {name: column.kind for name, column in self.features(nothing, nothing).items()}

    def chosen(self) -> list[str]:
        """List the features of the options' set, less any that can only be constant."""
        given, names = self._task.given, list(self.kinds())
        useless = [
            *(() if given.syntax else SYNTACTIC),
            *(("m1_confidence", "m2_confidence") if given.mentions else ()),
            *(ORAL if self._options.features == "non-oral" else ()),
        ]
        if self._options.features == "relational":
            useless += [name for name in names if name.startswith(("m1_", "m2_"))]
        return [name for name in names if name not in useless]
