"""Many NPCs from one cast file, each looked after on its own."""
