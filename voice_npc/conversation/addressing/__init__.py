"""Who is speaking to whom in a crowd, and which NPC has the floor."""
