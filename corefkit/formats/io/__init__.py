"""From paths to decoded text and documents, and from documents to files."""
