"""When a character listens and when it speaks."""
