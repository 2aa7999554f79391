"""A slow network and a busy machine, for the browser tests."""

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


@contextmanager
def delayed(url, latency):
    """Yield an address that reaches the local server at `url` with this round trip, in ms."""

    def accept(listener):
        while True:
            near = listener.accept()[0]
            far = socket.create_connection(("127.0.0.1", urlsplit(url).port))
            for source, target in ((near, far), (far, near)):
                target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _in_thread(_relay, source, target, latency / 2000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        _in_thread(accept, listener)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def busy_cores():
    command = [sys.executable, "-c", SPIN]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    spinners = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(cores)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.communicate()
