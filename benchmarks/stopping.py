"""Seconds from Ctrl-C to the end of the process, in each state."""

import contextlib
import signal
import tempfile

from benchmarks.report import arguments, publish
from tests.support.stopping import STATES, stopped_while

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        results = {f"{state}_s": round(stopped_while(state, signal.SIGINT, options.llm)[1], 2) for state in STATES}
    publish(results, options.json)
