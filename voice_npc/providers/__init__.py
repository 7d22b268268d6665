"""Speech recognition, language models and speech synthesis, behind the protocols in `protocols.py`."""
