"""The embedded stack: Whisper, llama.cpp and Piper on the CPU, shared by every NPC in the process."""
