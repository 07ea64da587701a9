"""The systems that find coreference, the protocol that they follow, and their registry."""
