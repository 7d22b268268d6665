"""Everything that depends on the language spoken, which is English."""
