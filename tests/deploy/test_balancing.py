"""The client spreads its calls by itself."""

import os
import socket
import struct
import subprocess

import pytest
from fleet import answered, assert_even
from harness import BUILD, PATIENCE, SAMPLES, identity, records, run
from weights import constant_model

BRIEFLY = ["--batch", 1, "--concurrency", 4, "--seconds", 0.5]


def test_no_request_is_lost_to_restarts_or_a_kill(fleet):
    fleet.assert_survives_restarts_and_a_kill(fleet.addresses)


def test_a_name_with_several_addresses_spreads_the_calls(serve, models, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("a private /etc/hosts needs a mount namespace, which is not allowed here")
    servers = [serve("--models", models, "--grpc-listen", "127.0.0.2:0")]
    port = servers[0].address.split(":")[1]
    servers += [serve("--models", models, "--grpc-listen", f"127.0.0.{n}:{port}") for n in (3, 4)]
    (hosts := tmp_path / "hosts").write_text("".join(f"127.0.0.{n} localhost\n" for n in (2, 3, 4)))

    private = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts]
    bench = [BUILD / "bin/inkling", "bench", "--server", f"localhost:{port}", *map(str, BRIEFLY)]
    (leaks := tmp_path / "leaks").write_text("leak:libcares\n")  # It loses each "localhost".
    environment = os.environ | {"LSAN_OPTIONS": f"suppressions={leaks}"}
    subprocess.run([*private, *bench], check=True, timeout=PATIENCE, env=environment)
    assert_even([answered(server) for server in servers])


def test_a_replica_that_is_up_but_cannot_answer_costs_no_request(serve, models, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    good, idle = serve("--models", models), serve("--models", empty, ready=False)
    [line] = records("bench", "--server", f"{idle.address},{good.address}", *BRIEFLY)
    assert line["failed"] == 0
    assert idle.metric("inkling_requests_total", code="UNAVAILABLE") > 0


def test_each_stream_goes_to_another_replica(fleet):
    flags = ["--batch", 1, "--seconds", 0.2, "--stream", "--concurrency", 3, "--threads", 3]
    records("bench", "--server", fleet.addresses, *flags)
    for server in fleet.servers:
        assert server.metric("inkling_requests_total", rpc="RecognizeStream") > 0


def test_replicas_with_different_versions_still_answer_a_long_file(serve, tmp_path):
    addresses = []
    for version in (1, 2):
        (folder := tmp_path / str(version)).mkdir()
        (folder / "digits.safetensors").write_bytes(constant_model(version))
        addresses.append(serve("--models", folder).address)
    count = 20_000
    (tiles := tmp_path / "images.idx").write_bytes(
        struct.pack(">4I", 0x803, count, 28, 28) + b"\xff" * (count * 784)
    )
    readings = records("read", tiles, "--server", ",".join(addresses))
    assert len(readings) == count
    assert all(reading["text"] == str(reading["version"]) for reading in readings)


def test_each_replica_is_checked_against_its_own_name(serve, certificates):
    tls = identity(certificates, "server")
    named, unnamed = serve(*tls), serve(*tls, "--grpc-listen", "127.0.0.2:0")
    both = f"{unnamed.address},{named.address}"
    records("bench", "--server", both, "--tls-ca", certificates / "server.pem", *BRIEFLY)
    assert answered(named) > 0
    assert answered(unnamed) == 0


def test_when_all_are_down_the_error_names_them():
    with socket.socket() as first, socket.socket() as second:
        for unused in (first, second):
            unused.bind(("127.0.0.1", 0))
        both = ",".join(f"127.0.0.1:{unused.getsockname()[1]}" for unused in (first, second))
        done = run("inkling", "models", "--server", both)
    assert done.returncode == 1
    assert both.encode() in done.stderr
    assert b"refused" in done.stderr


@pytest.mark.parametrize(
    ("servers", "words"),
    [
        ("127.0.0.1:1,", b'"" is not an address'),
        ("127.0.0.1:1,nowhere", b'"nowhere" is not an address'),
        (",".join(["127.0.0.1:1"] * 257), b"the limit of 256"),
    ],
    ids=["empty", "no port", "too many"],
)
def test_a_bad_list_is_wrong_usage(servers, words):
    done = run("inkling", "read", SAMPLES, "--server", servers)
    assert done.returncode == 2
    assert words in done.stderr
