"""Server time, in ticks of 1/64 s since 1601."""

from voice_npc.audio import TICKS_PER_S

_UNIX_EPOCH_TICK = 745_246_310_400
_SMOOTHING = 0.02
_MAX_SLIP_TICKS = 8


def tick_at(unix_ms: int) -> int:
    return (unix_ms * TICKS_PER_S + 500) // 1000 + _UNIX_EPOCH_TICK


class ServerClock:
    """Follows the ticks that the server reports. Times are seconds on any monotonic clock."""

    def __init__(self, now_s: float, unix_ms: int) -> None:
        self._offset_ticks = tick_at(unix_ms) - now_s * TICKS_PER_S
        self._one_way_ticks = 0.0
        self._synchronised = False
        self._last_stamp = 0

    def note_round_trip(self, seconds: float) -> None:
        # The quickest one, since a slow reply is the server thinking, not the network.
        ticks = seconds * TICKS_PER_S / 2
        self._one_way_ticks = min(self._one_way_ticks or ticks, ticks)

    def observe(self, server_tick: int, now_s: float) -> None:
        error = server_tick + self._one_way_ticks - now_s * TICKS_PER_S - self._offset_ticks
        self._offset_ticks += error * _SMOOTHING if self._synchronised else error
        if not self._synchronised and abs(error) > _MAX_SLIP_TICKS:
            self._last_stamp = 0
        self._synchronised = True

    def stamp(self, now_s: float, *, speaking: bool) -> int | None:
        """The next UPDATE's tick, or None to sit this one out.

        Consecutive slices get consecutive ticks, however the timer jitters. Only a stall or real drift makes a jump.
        """
        server_tick, following = round(now_s * TICKS_PER_S + self._offset_ticks), self._last_stamp + 1
        if following < server_tick - _MAX_SLIP_TICKS:
            following = server_tick
        elif following > server_tick + _MAX_SLIP_TICKS and not speaking:
            return None
        self._last_stamp = following
        return following
