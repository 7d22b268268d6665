"""Errors whose message is written for the person running the program."""


class VoiceNPCError(Exception):
    """Something failed, and the message says what. Commands exit with status 1."""


class InputError(VoiceNPCError):
    """A file, name or option given by the user is wrong. Commands exit with status 2."""


class ProviderError(VoiceNPCError):
    """A model could not be fetched, loaded or run."""

    source = ""
    """The stage that met it, for the `error` event."""


class TransportError(VoiceNPCError):
    """A world or an audio device could not be reached, or was lost."""
