"""Runs other people's servers for the length of a test."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request

from harness import PATIENCE


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def output_of(*command, timeout=2 * PATIENCE, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def eventually(condition, what):
    """As the harness's `wait_for`, for conditions too costly to ask hundreds of times a second."""
    deadline = time.monotonic() + 2 * PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.25)
    return value


@contextlib.contextmanager
def running(command, log, is_ready, **options):
    with log.open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)

    def started():
        assert process.poll() is None, log.read_text()
        return is_ready()

    try:
        eventually(started, command[0])
        yield process
    finally:
        process.kill()
        process.wait()


def fetch(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, timeout=PATIENCE) as reply:
        return reply.read()


def answers(url):
    try:
        fetch(url)
    except OSError:
        return False
    return True


def query(prometheus, expression):
    """The series that Prometheus gives now, each as its labels and its value."""
    url = f"{prometheus}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
    return [(s["metric"], float(s["value"][1])) for s in json.loads(fetch(url))["data"]["result"]]
