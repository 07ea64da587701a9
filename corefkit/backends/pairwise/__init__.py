"""The mention-pair family: CROC (Désoyer et al. 2016), and what goes beyond it."""
