"""NWNX's Redis plugin, in front of a real server."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

_ERROR, _INTEGER, _STRING, _NULL = 3, 4, 5, 6


class RedisPlugin:
    """A call that fails leaves nothing to pop, and popping then gives a default.

    Unlike the real plugin, it connects again after Redis has been away.
    """

    def __init__(self, url):
        self.client = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0))
        self.available = True
        self._arguments, self._returned, self._results = [], [], []

    def end_script(self):
        self._results.clear()

    def _command(self, words):
        try:
            value = self.client.execute_command(words[0], *(word.encode("cp1252") for word in words[1:]))
        except redis.ResponseError as error:
            return _ERROR, str(error)
        if value is None:
            return _NULL, "(nil)"
        return (_INTEGER, str(value)) if isinstance(value, int) else (_STRING, value.decode("cp1252", "replace"))

    def NWNXGetIsAvailable(self):
        return self.available

    def NWNXPushString(self, value):
        assert self.available, "without NWNX, this aborts the script"
        self._arguments.append(value)

    NWNXPushInt = NWNXPushString

    def NWNXCall(self, plugin, function):
        arguments, self._arguments, self._returned = self._arguments, [], []
        if function == "Deferred":
            try:
                self._results.append(self._command(arguments))
            except redis.ConnectionError:
                return
            self._returned.append(len(self._results) - 1)
        else:
            result = self._results[arguments[0]] if arguments[0] < len(self._results) else (0, "")
            self._returned.append(result[("GetResultType", "GetResultAsString").index(function)])

    def NWNXPopInt(self):
        return self._returned.pop() if self._returned else 0

    def NWNXPopString(self):
        return self._returned.pop() if self._returned else ""
