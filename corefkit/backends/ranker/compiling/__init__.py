"""From a ranker in torch to the graphs that `compiled` runs."""
