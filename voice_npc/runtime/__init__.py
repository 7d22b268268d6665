"""What NPCs share, and the lifetime of each."""
