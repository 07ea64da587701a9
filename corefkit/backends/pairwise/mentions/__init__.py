"""Finding a document's mentions, and learning their attributes."""
