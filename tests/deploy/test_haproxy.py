"""The shipped HAProxy configuration in front of three replicas."""

import contextlib
import os

from fleet import Fleet, assert_even, http_address
from harness import ROOT, Client, repeating
from processes import free_port, listens, running


@contextlib.contextmanager
def haproxy(fleet, folder):
    port = free_port()
    settings = {"LISTEN": f"127.0.0.1:{port}"}
    for number, server in enumerate(fleet.servers, 1):
        settings[f"GRPC_{number}"] = server.address
        settings[f"HTTP_{number}"] = http_address(server).split(":")[1]
    command = ["haproxy", "-db", "-f", ROOT / "deploy/haproxy/haproxy.cfg"]
    with running(command, folder / "log", lambda: listens(port), env=os.environ | settings):
        yield settings["LISTEN"]


def test_no_request_is_lost_to_restarts_or_a_kill(fleet, tmp_path):
    with haproxy(fleet, tmp_path) as address:
        fleet.assert_survives_restarts_and_a_kill(address)


def test_with_a_shutdown_delay_even_a_client_that_never_retries_sees_no_restart(
    serve, models, tmp_path
):
    fleet = Fleet(serve, "--models", models, "--shutdown-delay", "2s")
    with haproxy(fleet, tmp_path) as address:
        client = Client(address, options=[("grpc.enable_retries", 0)])
        with repeating(client.recognize, threads=4):
            fleet.restart_each()
            assert_even(fleet.shares())
