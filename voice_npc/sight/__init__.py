"""Agents that act from pixels: a reflex loop on a vision model, a slower director, and spoken commands."""

from voice_npc.sight.agent import Agent
from voice_npc.sight.frames import ImageFiles, ScreenRegion, calibrate
from voice_npc.sight.troupe import Troupe

__all__ = ["Agent", "ImageFiles", "ScreenRegion", "Troupe", "calibrate"]
