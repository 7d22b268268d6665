"""Story state as plain values, and conditions on it. No I/O."""
