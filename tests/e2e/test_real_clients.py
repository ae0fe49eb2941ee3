"""Triton's and KServe's own clients, and grpcurl, as they are."""

import base64
import csv
import importlib
import json
import queue
import sys

import numpy as np
import pytest
from harness import PATIENCE, identity
from peers import need_package, need_program, output_of
from scans import SEVEN, TILES

DIGITS = [[digit] for digit in range(10)]

# It runs in a process of its own, since it declares the same messages as Triton's client.
KSERVE = """
import asyncio, json, sys
import numpy as np
from kserve import InferenceGRPCClient, InferenceRESTClient, InferInput, InferRequest, RESTConfig

async def main(address, url):
    tiles = np.array(json.load(sys.stdin), np.uint8)
    rest = InferenceRESTClient(RESTConfig(protocol="v2"))
    for client, where in [(InferenceGRPCClient(address), []), (rest, [url])]:
        assert await client.is_server_live(*where) and await client.is_server_ready(*where)
        assert await client.is_model_ready(*where, "digits")
        assert not await client.is_model_ready(*where, "nobody")
        for binary in (False, True):
            pixels = InferInput("pixels", list(tiles.shape), "UINT8")
            pixels.set_data_from_numpy(tiles, binary_data=binary)
            named = {"model_name": "digits"} if where else {}
            reply = await client.infer(*where, InferRequest("digits", [pixels]), **named)
            print(reply.outputs[0].as_numpy().tolist())

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture
def server(serve, real_models):
    return serve("--models", real_models)


def triton(protocol):
    need_package("tritonclient")
    return importlib.import_module(f"tritonclient.{protocol}")


def address_of(server, protocol):
    return server.address if protocol == "grpc" else server.url.split("//")[1]


def inputs(module, tiles, datatype="UINT8", **options):
    pixels = module.InferInput("pixels", list(tiles.shape), datatype)
    return [pixels.set_data_from_numpy(tiles, **options)]


@pytest.mark.parametrize("protocol", ["grpc", "http"])
def test_tritonclient(server, protocol):
    module = triton(protocol)
    client = module.InferenceServerClient(address_of(server, protocol))
    plain = {"as_json": True} if protocol == "grpc" else {}
    version = str(server.client.model().version)
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("digits", version)
    assert not client.is_model_ready("nobody")
    assert "statistics" in client.get_server_metadata(**plain)["extensions"]
    metadata = client.get_model_metadata("digits", **plain)
    tensors = metadata["inputs"] + metadata["outputs"]
    assert [(t["name"], t["datatype"], *map(int, t["shape"])) for t in tensors] == [
        ("pixels", "UINT8", -1, 28, 28),
        ("digit", "INT32", -1, 1),
        ("probabilities", "FP32", -1, 10),
    ]
    config = client.get_model_config("digits", **plain)
    [pixels] = config.get("config", config)["input"]
    assert (pixels["data_type"], *map(int, pixels["dims"])) == ("TYPE_UINT8", 28, 28)

    result = client.infer("digits", inputs(module, TILES), version, request_id="a", priority=1)
    assert result.as_numpy("digit").tolist() == DIGITS
    assert result.as_numpy("probabilities").shape == (10, 10)
    floats = inputs(module, np.float32(TILES / 255), "FP32")
    wanted = [module.InferRequestedOutput("digit")]
    result = client.infer("digits", floats, outputs=wanted, parameters={"pixel_max": 1})
    assert (result.as_numpy("digit").tolist(), result.as_numpy("probabilities")) == (DIGITS, None)
    with pytest.raises(
        module.InferenceServerException, match="set the request parameter pixel_max"
    ):
        client.infer("digits", floats)
    assert client.infer("autoencoder", inputs(module, TILES)).as_numpy("error").shape == (10, 1)
    [stats] = client.get_inference_statistics("digits", **plain)["model_stats"]
    assert int(stats["inference_count"]) == 20


def test_tritonclient_in_plain_json(server):
    module = triton("http")
    client = module.InferenceServerClient(address_of(server, "http"))
    wanted = [module.InferRequestedOutput("digit", binary_data=False)]
    result = client.infer("digits", inputs(module, TILES, binary_data=False), outputs=wanted)
    assert result.as_numpy("digit").tolist() == DIGITS


def test_tritonclient_on_a_secured_stream(serve, real_models, certificates, token_file):
    module = triton("grpc")
    flags = ["--token-file", token_file, *identity(certificates, "server")]
    address = serve("--models", real_models, *flags).address
    trust = certificates / "server.pem"
    with module.InferenceServerClient(address, ssl=True, root_certificates=trust) as client:
        replies = queue.SimpleQueue()
        headers = {"authorization": "Bearer open-sesame"}
        client.start_stream(lambda result, error: replies.put(result or error), headers=headers)
        client.async_stream_infer("nobody", inputs(module, TILES))
        for digit in range(10):
            client.async_stream_infer(
                "digits", inputs(module, TILES[[digit]]), request_id=str(digit)
            )
        assert 'no model "nobody"' in replies.get(timeout=PATIENCE).message()
        for digit in range(10):
            result = replies.get(timeout=PATIENCE)
            assert (result.get_response().id, result.as_numpy("digit")) == (str(digit), digit)


@pytest.mark.parametrize(
    "flags",
    ["-i http", "-i http --input-tensor-format json", "-i grpc -b 32", "-i grpc --streaming"],
)
def test_perf_analyzer(server, tmp_path, flags):
    command = [need_program("perf_analyzer"), "-m", "digits", *flags.split()]
    windows = ["--measurement-mode", "count_windows", "--stability-percentage", 9999]
    address = address_of(server, flags.split()[1])
    report = output_of(*command, *windows, "-u", address, "-f", tmp_path / "report.csv")
    [row] = csv.DictReader((tmp_path / "report.csv").read_text().splitlines())
    assert float(row["Inferences/Second"]) > 0
    assert "Execution count" in report
    requests = server.metric("inkling_requests_total")
    assert server.metric("inkling_requests_total", code="OK") == requests > 150


def test_kserve(server):
    need_package("kserve")
    tiles = json.dumps(TILES.tolist())
    lines = output_of(sys.executable, "-c", KSERVE, server.address, server.url, input=tiles)
    assert lines.splitlines() == [str(DIGITS)] * 4


def test_grpcurl_finds_both_services_by_reflection(server):
    def grpcurl(method, **request):
        command = [need_program("grpcurl"), "-plaintext", "-d", "@", server.address, method]
        return json.loads(output_of(*command, input=json.dumps(request)))

    picture = {"data": base64.b64encode(SEVEN).decode()}
    reply = grpcurl("inkling.v1.RecognizerService/Read", pictures=[picture], min_confidence=0)
    assert reply["results"][0]["readings"][0]["text"] == "7"
    pixels = {"name": "pixels", "datatype": "UINT8", "shape": [1, 784]}
    pixels["contents"] = {"uint_contents": TILES[4].ravel().tolist()}
    reply = grpcurl("inference.GRPCInferenceService/ModelInfer", inputs=[pixels])
    assert base64.b64decode(reply["raw_output_contents"][0]) == b"\4\0\0\0"
