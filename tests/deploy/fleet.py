"""Three replicas on loopback, and what they must survive however their load is spread."""

import signal
import time

from harness import records, repeating, wait_for


def answered(server):
    return server.metric("inkling_requests_total", rpc="Recognize", code="OK")


def http_address(server):
    return server.url.removeprefix("http://")


def assert_even(counts):
    mean = sum(counts) / len(counts)
    assert mean > 0
    assert all(abs(count - mean) <= 0.2 * mean for count in counts), counts


class Fleet:
    def __init__(self, serve, *flags):
        self._serve, self._flags = serve, flags
        self.servers = [serve(*flags) for _ in range(3)]

    @property
    def addresses(self):
        return ",".join(server.address for server in self.servers)

    def revive(self, index):
        """Starts a replica again on its old ports, and waits until calls reach it."""
        old = self.servers[index]
        ports = ["--grpc-listen", old.address, "--http-listen", http_address(old)]
        self.servers[index] = server = self._serve(*self._flags, *ports)
        wait_for(lambda: answered(server) > 20, f"calls to return to replica {index}")

    def restart_each(self):
        for index in range(len(self.servers)):
            assert self.servers[index].stop() == 0
            self.revive(index)

    def kill(self, index):
        process = self.servers[index].process
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)  # Calls pile up in it, so that it dies with some in flight.
        process.kill()
        process.wait()

    def shares(self):
        """How the next few thousand calls fall on the replicas that are running."""
        running = [server for server in self.servers if server.process.poll() is None]
        before = [answered(server) for server in running]
        wait_for(lambda: sum(map(answered, running)) > sum(before) + 3000, "calls")
        return [answered(server) - old for server, old in zip(running, before, strict=True)]

    def assert_survives_restarts_and_a_kill(self, address):
        # One thread is one client, so calls that return to a replica show that all of them can.
        flags = ["--batch", 8, "--concurrency", 8, "--threads", 1, "--seconds", 6]
        # `records` fails if any request did.
        with repeating(lambda: records("bench", "--server", address, *flags), threads=1):
            assert_even(self.shares())
            self.restart_each()
            self.kill(1)
            assert_even(self.shares())
            self.revive(1)
            assert_even(self.shares())
