"""What a character knows: the lore of its world, and what each visitor has told it. Both are searched by one index."""
