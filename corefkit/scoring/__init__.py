"""One scorer for every back-end and format."""

from corefkit.scoring.matching import Match
from corefkit.scoring.metrics import Score
from corefkit.scoring.scores import METRIC_TITLES, Scores, Singletons, ranking, score, tallies
