"""From a transport's audio to signals and transcripts."""
