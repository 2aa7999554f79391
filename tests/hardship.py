"""A slow network and a busy machine, for the browser tests."""

import math
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

# It ends by itself if the tests are killed, since its input then closes.
SPIN = """
import os, sys, threading
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0))).start()
while True: pass
"""


def _in_thread(work, *arguments):
    def run():
        with suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


def _relay(source, target, delay):
    under_way = queue.SimpleQueue()

    def deliver():
        with source:
            while (chunk := under_way.get())[1]:
                time.sleep(max(chunk[0] - time.monotonic(), 0))
                target.sendall(chunk[1])
            target.shutdown(socket.SHUT_RDWR)

    _in_thread(deliver)
    try:
        while data := source.recv(1 << 16):
            under_way.put((time.monotonic() + delay, data))
    finally:
        under_way.put((0, b""))


class Line:
    """`url` reaches the local server at `target` with this round trip, in ms."""

    def __init__(self, target, latency):
        self._port, self._delay = urlsplit(target).port, latency / 2000
        self._listener, self._open, self._is_cut = socket.create_server(("127.0.0.1", 0)), [], False
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def _accept(self):
        while True:
            near = self._listener.accept()[0]
            if self._is_cut:
                near.close()
                continue
            far = socket.create_connection(("127.0.0.1", self._port))
            self._open += [near, far]
            # Both options are set first: a relay closes a connection that the browser has dropped.
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for source, target in ((near, far), (far, near)):
                _in_thread(_relay, source, target, self._delay)

    @contextmanager
    def cut(self):
        self._is_cut = True
        for connection in self._open:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        yield
        self._is_cut = False

    def __enter__(self):
        _in_thread(self._accept)
        return self

    def __exit__(self, *_):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def delayed(url, latency):
    with Line(url, latency) as line:
        yield line.url


@contextmanager
def busy_cores():
    command = [sys.executable, "-c", SPIN]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Each of the other test processes keeps a core busy, and spins too if it is on a walk.
    processes = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    own = math.ceil(max(cores - (processes - 1), 0) / processes)
    spinners = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(own)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.communicate()
