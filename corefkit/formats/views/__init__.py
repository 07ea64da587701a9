"""Output for people to read, from which no document comes back."""
