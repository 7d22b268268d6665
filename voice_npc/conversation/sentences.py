"""Where the first release offered the sentence chunker."""

from voice_npc.language.sentences import SentenceChunker

__all__ = ["SentenceChunker"]
