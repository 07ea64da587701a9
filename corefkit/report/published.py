"""What papers report on the named corpora, and whether a comparison may be read beside it."""

from functools import partial
from typing import NamedTuple

from corefkit.corpora import CATALOGUE
from corefkit.report.comparison import Comparison


class Published(NamedTuple):
    system: str
    figures: str
    corpus: str  # as corefkit names it
    given: str = "text"
    folds: int = 1
    doubt: str | None = None  # why it is not comparable even on that corpus


_YU = "Yu, Uma and Poesio 2020"
_CROC = "it had more mentions, and a split that was not published"
_PD = "it used release 2.1.4, and trained on all its silver documents"
_by_croc = partial(Published, corpus="ancor", given="mentions,attributes,new", doubt=_CROC)

PUBLISHED = (
    _by_croc("CROC's SVM (Désoyer et al. 2016)", "MUC 63.5, B³ 83.8, CEAF 79.1"),
    _by_croc("CROC's one-class SVM", "MUC 61.7, B³ 84.6, CEAF 80.4"),
    Published(f"{_YU}, hybrid", "CoNLL F1 77.9, non-referring 75.1", "crac2018"),
    Published("The CRAC 2018 baseline", "CoNLL F1 72.1", "crac2018", "mentions"),
    Published(_YU, "CoNLL F1 75.7, non-referring 56.7", "pd", doubt=_PD),
    Published("Poesio et al. 2019", "CoNLL F1 72.7, non-referring 54.6", "pd", doubt=_PD),
    Published("Maverick", "CoNLL F1 83.6", "conll2012"),
    Published("LingMess", "CoNLL F1 81.4", "conll2012"),
    Published("F-coref", "CoNLL F1 78.5", "conll2012"),
    Published(_YU, "CoNLL F1 76.4", "conll2012"),
    Published("fast-coref", "CoNLL F1 80.2", "litbank", folds=10),
    Published("Maverick", "CoNLL F1 78.0", "litbank", folds=10),
    Published("Maverick", "GAP F1 91.2", "gap"),
    Published("F-coref", "GAP F1 85.7", "gap"),
)
_TEST_DOCUMENTS = {"litbank": 100, "gap": 2000, "conll2012": 348}  # a user's copy may lack some
_STANDS_IN_FOR = {"arrau": "crac2018", "ontogum": "conll2012"}


def published(comparison: Comparison) -> list[tuple[Published, str]]:
    corpus = comparison.setting["corpus"]
    wanted = _STANDS_IN_FOR.get(corpus, corpus)
    return [(each, _verdict(each, comparison)) for each in PUBLISHED if each.corpus == wanted]


def _verdict(paper: Published, comparison: Comparison) -> str:
    row, official = comparison.setting, CATALOGUE[paper.corpus]
    is_rescored = (row["match"], row["singletons"]) != (official.match, official.singletons)
    rules = f"--match {official.match} --singletons {official.singletons}"
    doubts = [
        row["corpus"] != paper.corpus and f"it is on {paper.corpus}, which has other texts",
        row["split"] != "test" and "it is on the test split",
        row["given"] != paper.given and f"it was given {paper.given.replace(',', ', ')}",
        is_rescored and paper.corpus != "gap" and f"it was scored with {rules}",
        paper.folds > len(comparison.folds) and f"it pools {paper.folds} folds",
        paper.doubt,
    ]
    if reasons := "; ".join(doubt for doubt in doubts if doubt):
        return f"No: {reasons}."
    if comparison.documents < (whole := _TEST_DOCUMENTS.get(paper.corpus, 0)):
        return f"No: it is on all {whole:,} test documents."
    return "Yes: the same corpus, split and input."
