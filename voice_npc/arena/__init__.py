"""A small game for agents that see: coins, coloured zones, three NPCs and a player."""
