"""A local stand-in for RP1 that speaks the same bytes."""
