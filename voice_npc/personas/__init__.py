"""Who a character is, and what it says and does. Nothing here knows about audio or timing."""
