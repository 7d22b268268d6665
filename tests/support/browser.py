"""The system's Chromium, headless, with a recording as its microphone."""

import contextlib
import shutil
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

# Notes the loudest sample of everything that the page plays.
_LISTEN = """
window.played = { seconds: 0, peak: 0 };
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...times) {
  const peak = Math.max(...this.buffer.getChannelData(0));
  if (peak > 0.02 && this.context.state === "running") played.seconds += this.buffer.duration;
  played.peak = Math.max(played.peak, peak);
  return start.apply(this, times);
};
"""
# A browser takes steady tones for noise.
_UNTREATED = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
navigator.mediaDevices.getUserMedia = () => open({ audio });
"""


@contextlib.asynccontextmanager
async def browsing(url, microphone=None, *, untreated=False, **options):
    """A script error, or a breach of the page's own policy, fails the test."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium")
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", "--disable-gpu"]
    flags += [f"--use-file-for-fake-audio-capture={Path(microphone).absolute()}%noloop"] if microphone else []
    async with async_playwright() as playwright:
        browser, errors = await playwright.chromium.launch(executable_path=program, args=flags), []
        page = await browser.new_page(**{"viewport": {"width": 1000, "height": 600}} | options)
        page.set_default_timeout(90_000)
        page.on("pageerror", errors.append)
        page.on("console", lambda line: errors.append(line.text) if "Content Security" in line.text else None)
        await page.add_init_script(_LISTEN)
        if untreated:
            await page.add_init_script(_UNTREATED)
        await page.goto(url)
        try:
            yield page
        finally:
            await browser.close()
            assert not errors
