"""A world as its builder wrote it down, cut into passages that are looked up by meaning and by name."""
