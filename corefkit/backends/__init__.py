"""The Model protocol, the registry of back-ends, and the model folder."""
