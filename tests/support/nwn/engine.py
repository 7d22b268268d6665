"""Runs scripts for a town, and hands each engine call to whatever simulates it."""

from tests.support.nwn import queries, values
from tests.support.nwn.compiler import compile_script
from tests.support.nwn.deeds import Deeds
from tests.support.nwn.interpreter import INSTRUCTION_LIMIT, Budget, load, run
from tests.support.nwn.things import NOTHING


class Engine:
    """Where the game would abort one script and carry on, this raises."""

    def __init__(self, town, plugin):
        self._town, self._plugin = town, plugin
        self.sources = {}
        self.caller, self._budget = NOTHING, None
        self._event = {}  # empty in a delayed command, so that asking about an event that is over raises
        self.most_instructions = 0
        self._routines = values.ROUTINES | queries.ROUTINES
        for part in (self, plugin, queries.Searches(town), Deeds(town, self)):
            self._routines |= {name: getattr(part, name) for name in dir(part) if name[0].isupper()}

    def script(self, name):
        return load(compile_script(name, self.sources.get(name)))

    def start(self, closure, caller, event=None):
        """Runs an outermost script. Commands die with their owner."""
        if caller.valid:
            self._budget, self._event = Budget(), event or {}
            try:
                self._run(closure, caller)
            finally:
                self._plugin.end_script()
            self.most_instructions = max(self.most_instructions, INSTRUCTION_LIMIT - self._budget.left)

    def _run(self, closure, caller):
        outer, self.caller = self.caller, caller
        try:
            run(closure, self, caller.id, self._budget)
        finally:
            self.caller = outer

    def call(self, function, arguments):
        routine = self._routines.get(function["name"])
        if not routine:
            raise NotImplementedError(f"{function['name']} is not simulated")
        for index, parameter in enumerate(function["params"]):
            if parameter["type"] == "object":
                thing = self._town.things.get(arguments[index], NOTHING)
                arguments[index] = thing if thing.valid else NOTHING
        result = routine(*arguments)
        if function["returns"] == "object":
            return (result or NOTHING).id
        return int(result) if function["returns"] == "int" else result

    def ExecuteScript(self, name, caller):
        self._run(self.script(name), caller)

    def AssignCommand(self, caller, closure):
        self._town.schedule(0, lambda: self.start(closure, caller))

    def DelayCommand(self, seconds, closure):
        caller = self.caller
        self._town.schedule(seconds, lambda: self.start(closure, caller))

    def GetScriptInstructionsRemaining(self):
        return self._budget.left

    def GetPCChatSpeaker(self):
        return self._event["speaker"]

    def GetPCChatMessage(self):
        return self._event["text"]

    def GetPCChatVolume(self):
        return self._event["volume"]

    def SetPCChatMessage(self, text):
        self._event["text"] = text

    def GetLastAttacker(self, victim):
        return self._event["attacker"]

    GetLastDamager = GetLastAttacker

    def GetTotalDamageDealt(self):
        return self._event["damage"]
