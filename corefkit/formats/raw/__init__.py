"""Text with no annotation: files, tables and dialogues."""
