"""OpenAI Realtime: one socket that hears, thinks and speaks. It reports turns; it never decides to answer."""

from typing import Any

Event = dict[str, Any]
