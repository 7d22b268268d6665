"""An avatar that walks, turns and gestures."""
