"""The embedded stack: Whisper, a chat model and Piper, shared by every NPC in the process."""
