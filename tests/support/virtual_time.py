"""An event loop that skips idle time. Work on threads takes no time at all on its clock."""

import asyncio
import selectors

from voice_npc.providers.local.scheduler import scheduler


class _SkippingSelector(selectors.DefaultSelector):
    now = 0.0
    jobs = 0

    def select(self, timeout=None):
        while True:
            busy = self.jobs or scheduler._thread is not None
            if ready := super().select(0.002 if busy and timeout != 0 else 0):
                return ready
            if timeout == 0 or not busy:
                assert timeout is not None, "every task is waiting, and nothing can wake one"
                self.now += timeout
                return []


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.skipper = _SkippingSelector()
        super().__init__(self.skipper)

    def time(self):
        return self.skipper.now

    def run_in_executor(self, executor, function, *arguments):
        job = super().run_in_executor(executor, function, *arguments)
        self.skipper.jobs += 1
        job.add_done_callback(lambda _: setattr(self.skipper, "jobs", self.skipper.jobs - 1))
        return job

    async def shutdown_default_executor(self, timeout=None):
        self.skipper.jobs += 1
        await super().shutdown_default_executor()


def stall(seconds):
    """As if something had blocked the loop."""
    asyncio.get_running_loop().skipper.now += seconds


def run_virtual(coroutine):
    with asyncio.Runner(loop_factory=VirtualTimeLoop) as runner:
        return runner.run(coroutine)
