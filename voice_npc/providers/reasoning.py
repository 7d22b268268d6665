"""Removes the reasoning that a server has left in a model's text, in whichever family's notation."""

import regex

_TAG = r"(?:\w{1,8}:)?(?:think(?:ing)?|thought|reasoning)"
_OPENS = (
    rf"(?i:<{_TAG}>|\[THINK\]|◁think▷)|<\|START_THINKING\|>|<\|channel>"
    r"|<\|channel\|>(?:analysis|commentary)|\A\s*analysis(?=\p{Lu})"  # gpt-oss, with its control tokens and without
)
_CLOSES = (
    rf"(?i:</{_TAG}>|\[/THINK\]|◁/think▷)|<\|END_THINKING\|>|<channel\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final(?: ?<\|constrain\|>\w{1,12})?<\|message\|>|assistantfinal"
)
_MARK = regex.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}")


class ReasoningFilter:
    """Some templates open the reasoning themselves, so that only its end shows. `push` then sets `took_back`."""

    def __init__(self) -> None:
        self.reasoned = self.took_back = False
        self._inside = False
        self._pending = ""
        self._start = 0  # 1 once `_pending` begins with a character that only shows the text to have begun

    def push(self, text: str) -> str:
        text, position, spoken = self._pending + text, self._start, ""
        self.took_back = False
        while (mark := _MARK.search(text, position, partial=True)) and not mark.partial:
            spoken += "" if self._inside else text[position : mark.start()]
            if not self._inside and not mark["opens"]:
                spoken, self.took_back = "", True
            self._inside, self.reasoned, position = bool(mark["opens"]), True, mark.end()
        end = mark.start() if mark else len(text)
        self._start = min(end, 1)
        self._pending = text[end - self._start :]
        return spoken + ("" if self._inside else text[position:end])

    def flush(self) -> str:
        return "" if self._inside else self._pending[self._start :]
