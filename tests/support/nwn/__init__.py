"""Runs the game's scripts without the game: the official compiler, a bytecode interpreter and a simulated town.

This proves the scripts' logic and what they send. It says nothing about pathfinding or combat in the real engine.
"""
