"""Small helpers that know nothing of characters."""
