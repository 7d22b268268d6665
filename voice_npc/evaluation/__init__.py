"""Scripted conversations that score a persona and a model."""
