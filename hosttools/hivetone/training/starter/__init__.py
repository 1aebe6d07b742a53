"""Building the starter: the wingbeat network, and the model that reads its profile."""
