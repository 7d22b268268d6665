"""Keeps the story state that characters and games share."""
