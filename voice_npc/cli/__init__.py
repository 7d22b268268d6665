"""The `voice-npc` command. Each command's file parses, calls the library and prints; heavy imports wait until then."""

import os
import signal
import sys

from voice_npc.errors import InputError, VoiceNPCError


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from voice_npc.cli.app import app

        app(prog_name="voice-npc")
    except KeyboardInterrupt:
        sys.exit(0)
    except Exception as error:
        if os.environ.get("VOICE_NPC_DEBUG"):
            raise
        from voice_npc.cli.console import printable

        unexpected = f"Unexpected {error!r}. Set VOICE_NPC_DEBUG=1 to see where."
        print(printable(str(error) if isinstance(error, VoiceNPCError) else unexpected), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
