"""From a choice of corpora and back-ends to trained models and rows of results."""
