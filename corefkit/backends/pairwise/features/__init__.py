"""What a classifier is told of a pair of mentions."""
