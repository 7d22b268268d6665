"""What is remembered of each visitor, and the database that keeps it."""
