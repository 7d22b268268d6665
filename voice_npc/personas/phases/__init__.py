"""Conversations that go through phases, as a coach's does. The phases are data; the engine moves between them."""
