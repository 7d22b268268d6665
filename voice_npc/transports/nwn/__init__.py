"""Neverwinter Nights: characters in a persistent world's chat, reached through Redis."""
