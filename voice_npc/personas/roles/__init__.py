"""Trades whose rules the engine keeps, so that no talk can bend them. Each is a table of the persona file."""
