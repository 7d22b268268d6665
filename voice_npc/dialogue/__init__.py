"""From words to a reply: understand, gather, decide, write, check, commit."""
