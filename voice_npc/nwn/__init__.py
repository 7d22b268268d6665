"""The Neverwinter Nights bridge: a whole town of characters, answering text from Redis."""
