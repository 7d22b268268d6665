"""Errors whose message is written for the person running the program."""

import contextlib
from collections.abc import Iterator


class VoiceNPCError(Exception):
    """Something failed, and the message says what. Commands exit with status 1."""


class InputError(VoiceNPCError):
    """A file, name or option given by the user is wrong. Commands exit with status 2."""


class ProviderError(VoiceNPCError):
    """A model could not be fetched, loaded or run.

    `lasting` says that trying again cannot help until somebody acts, as with a wrong key. `retry_after_s` says that
    it may well help, after that pause. With neither, it is not worth trying again within the same turn.
    """

    def __init__(self, message: str, *, lasting: bool = False, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.lasting, self.retry_after_s = lasting, retry_after_s
        self.in_mid_stream = False
        self.source = ""


class ToolsRefused(ProviderError):
    """The model that would answer takes no tools, so the request must be made again without them."""


class StoreError(VoiceNPCError):
    """The memory store is unreachable, locked, full or damaged."""


class TransportError(VoiceNPCError):
    """A world or an audio device could not be reached, or was lost."""


@contextlib.contextmanager
def provider_faults(name: str) -> Iterator[None]:
    """Makes a `ProviderError` of a failure that nobody foresaw, so that it is reported and a fallback is tried."""
    try:
        yield
    except ProviderError:
        raise
    except Exception as error:
        cause = error if isinstance(error, VoiceNPCError) else f"{type(error).__name__}: {error}"
        raise ProviderError(f"{name} failed: {str(cause)[:300].rstrip('.: ')}.") from error


@contextlib.contextmanager
def blame(stage: str) -> Iterator[None]:
    """Names the stage for the `error` event, unless an inner one already has."""
    try:
        with provider_faults(f"The {stage} stage"):
            yield
    except ProviderError as error:
        error.source = error.source or stage
        raise
