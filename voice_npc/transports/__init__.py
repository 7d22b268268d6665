"""Where a character is. A transport moves audio and describes its surroundings; it knows no persona."""
