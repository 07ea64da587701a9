"""The cluster ranker of Yu, Uma and Poesio (2020). No other part of corefkit imports torch."""
