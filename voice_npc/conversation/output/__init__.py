"""From a reply's words to the slices that are played."""
