"""The turn-taking core, which has no I/O and no clock."""
