"""A run's setting on its way to worker processes, which on Linux share one copy of its arrays."""

import mmap
import os
import pickle
from multiprocessing import reduction
from multiprocessing.connection import Connection

import cloudpickle

from declcv.engine.setting import Setting

_ALIGNMENT = 64
"""Each array starts at a multiple of this many bytes, as vectorised code expects."""


class PackedSetting:
    """A setting that is pickled once, for any number of workers."""

    def __init__(self, setting: Setting) -> None:
        arrays: list[pickle.PickleBuffer] = []
        can_share = hasattr(os, "memfd_create")
        self._pickled = cloudpickle.dumps(setting, 5, buffer_callback=arrays.append if can_share else None)
        self._spans: list[slice] = []
        if not arrays:
            return
        # This file has no name and lives in memory, so it is gone with the last process that uses it.
        self._file = open(os.memfd_create("declcv"), "wb")  # noqa: SIM115
        for array in arrays:
            start = self._file.tell()
            size = self._file.write(array.raw())
            self._spans.append(slice(start, start + size))
            self._file.write(bytes(_ALIGNMENT - size % _ALIGNMENT))
        self._file.flush()

    def send(self, pipe: Connection, worker_pid: int) -> None:
        """Send it to a worker that calls `receive_setting`."""
        pipe.send(self._spans)
        if self._spans:
            reduction.send_handle(pipe, self._file.fileno(), worker_pid)
        pipe.send_bytes(self._pickled)

    def close(self) -> None:
        if self._spans:
            self._file.close()


def receive_setting(pipe: Connection) -> Setting:
    """The setting that `PackedSetting.send` sent. A write to one of its arrays stays in this process."""
    arrays = []
    if spans := pipe.recv():
        with open(reduction.recv_handle(pipe), "rb") as file:
            memory = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        arrays = [memory[span] for span in spans]
    setting: Setting = pickle.loads(pipe.recv_bytes(), buffers=arrays)
    return setting
