"""What every benchmark does at its start and its end."""

import argparse
import json
import statistics
import sys

from tests.support.data import SHARED


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def require_recordings():
    if not (SHARED / "data").is_dir():
        sys.exit(f"The recordings are not in {SHARED / 'data'}. Set VOICE_NPC_SHARED to the folder that holds data/.")


def progress(text):
    print(text, file=sys.stderr, flush=True)


def median_ms(seconds):
    return round(1000 * statistics.median(seconds))


def publish(results, as_json):
    print(json.dumps(results) if as_json else "\n".join(f"{name}: {value}" for name, value in results.items()))
