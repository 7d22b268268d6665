"""Deepgram: Flux and Nova for listening, Aura for speaking."""
