"""Two real Ray nodes on loopback, which a child process keeps."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.data import ROOT
from voice_npc.settings import load_settings

ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system; otherwise nodes listen on every interface
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


class RayNodes(contextlib.ExitStack):
    def start(self):
        home = self.enter_context(tempfile.TemporaryDirectory())  # short, since it holds sockets
        # Without this file the head asks the clouds' metadata addresses where it runs, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        own = {"HOME": home, "RAY_TMPDIR": home, "VOICE_NPC_MODELS_DIR": str(load_settings().voice_npc_models_dir)}
        self._child = subprocess.Popen(
            [sys.executable, "-um", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            env=os.environ | ON_LOOPBACK | own,
            start_new_session=True,
        )
        self.enter_context(self._child)
        self.callback(self._kill_all)
        self.address = self._child.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")

    def kill_worker(self):
        print(file=self._child.stdin, flush=True)

    def _kill_all(self):
        for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(int(pid)) == self._child.pid:
                    os.kill(int(pid), signal.SIGKILL)


if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    small = {"num_cpus": 1, "object_store_memory": 80_000_000, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
    worker = cluster.add_node(**small)
    print(cluster.address)
    for _ in sys.stdin:
        cluster.remove_node(worker, allow_graceful=False)
