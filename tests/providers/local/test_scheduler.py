import asyncio
import threading

import pytest

from voice_npc.providers.local.scheduler import Priority, Scheduler


async def test_steps_run_by_priority_and_cancelled_ones_never_run():
    scheduler, gate, ran = Scheduler(), threading.Event(), []
    busy = asyncio.create_task(scheduler.run(Priority.SPEECH, gate.wait))
    await asyncio.sleep(0)
    steps = {
        each: asyncio.create_task(scheduler.run(each, lambda each=each: ran.append(each)))
        for each in reversed(Priority)
    }
    await asyncio.sleep(0)
    steps[Priority.DRAFT].cancel()
    await asyncio.wait([steps[Priority.DRAFT]])
    gate.set()
    await asyncio.wait([busy, *steps.values()])
    assert ran == [Priority.SPEECH, Priority.RECOGNITION, Priority.LIVE_REPLY, Priority.SIGHT, Priority.BACKGROUND]


async def test_a_failure_reaches_its_caller_and_the_thread_ends_when_idle():
    scheduler = Scheduler()
    with pytest.raises(ZeroDivisionError):
        await scheduler.run(Priority.DRAFT, lambda: 1 / 0)
    thread = await scheduler.run(Priority.DRAFT, threading.current_thread)
    await scheduler.settle()
    assert thread is not threading.current_thread() and not thread.is_alive()
