"""Learning the weights. Prediction imports nothing from here."""
