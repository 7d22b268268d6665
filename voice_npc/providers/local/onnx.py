"""The one place that starts onnxruntime, so that its telemetry is always off."""

import os
from pathlib import Path
from typing import Any


def open_session(model: Path, threads: int, graph: bytes | None = None) -> Any:
    """Call this before importing anything else that imports onnxruntime: the variable is read only once.

    A `graph` takes the place of the model's own, and uses its weights.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Threads that spin after a run would take the cores from the next model.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if graph:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(model.parent))
    return onnxruntime.InferenceSession(graph or str(model), options, providers=["CPUExecutionProvider"])
