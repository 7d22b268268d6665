import numpy as np
import pytest

from voice_npc.dialogue import probes
from voice_npc.providers.local.reader import READER


@pytest.fixture
def scored(monkeypatch):
    """Has the small reading model stand in for the large one, and a function give each probe's verdict on its texts.

    That is its log odds of a yes, or else the label that it is sure of, several that it is torn between, or the odds
    of each. With none, it takes a line for a question, or for a request if that ends in "please.", and says no to
    the rest.
    """

    def by(verdict):
        async def scores(probe, reader, texts, is_live):
            given = verdict(probe, *texts)
            if given is None and probe is probes.KIND:
                given = "request" if texts[0].endswith("please.") else "question"
            if given is None and probe is probes.WISH:
                given = "wish"
            if isinstance(given, int | float):
                return np.array([given, 0.0])
            if isinstance(given, dict):
                return np.log([given.get(each, 1e-9) for each in probe.labels])
            return 6.0 * np.isin(probe.labels, given or probe.labels[-1])

        monkeypatch.setattr(probes, "suit", lambda reader: True)
        monkeypatch.setattr(probes.Probe, "_scores", scores)
        monkeypatch.setattr("voice_npc.dialogue.intents.LARGE_READER", READER)

    return by
