"""Preloaded into Dask's workers: each finishes a few tasks, and then stalls until a file exists.

That lets a test kill things in the middle of a computation, however slow or fast the machine is.
"""

import os
import time
from pathlib import Path
from typing import Any

TASKS_BEFORE_STALL = 2
FOLDER = Path(os.environ["GATE_FOLDER"])


class Gate:
    def __init__(self, worker: Any) -> None:
        self.worker = worker
        self.finished = 0

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        if (start, finish) == ("executing", "memory"):
            self.finished += 1
            if self.finished == TASKS_BEFORE_STALL:
                # It takes the worker's only thread.
                self.worker.executor.submit(self.stall)

    def stall(self) -> None:
        (FOLDER / f"stalled-{self.worker.name}").touch()
        while not (FOLDER / "open").exists():
            time.sleep(0.05)


def dask_setup(worker: Any) -> None:
    worker.plugins["gate"] = Gate(worker)
