"""Writes weight files from docs/model-format.md alone, with none of Inkling's code."""

import json
import struct

import numpy as np
import xxhash

TILE_INPUT = {
    "height": 28,
    "width": 28,
    "margins": {"top": 0, "left": 0, "bottom": 0, "right": 0},
    "scale": 1 / 255,
    "offset": 0,
    "activation": "identity",
}


def encode(networks, tensors, version, **metadata):
    tensors = {name: np.asarray(tensors[name], "<f4") for name in sorted(tensors)}
    metadata = {
        "inkling.format": "1",
        "inkling.version": str(version),
        "inkling.networks": json.dumps(networks),
        "inkling.rule": json.dumps({"kind": "single", "network": "main"}),
    } | {f"inkling.{key}": value for key, value in metadata.items()}

    fields = [text.encode() for pair in sorted(metadata.items()) for text in pair]
    header, offset = {}, 0
    for name, values in tensors.items():
        fields += [name.encode(), ",".join(map(str, values.shape)).encode(), values.tobytes()]
        span = [offset, offset := offset + values.nbytes]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": span}
    hashed = b"".join(struct.pack("<Q", len(field)) + field for field in fields)
    header["__metadata__"] = metadata | {"inkling.checksum": xxhash.xxh3_64_hexdigest(hashed)}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + b"".join(t.tobytes() for t in tensors.values())


def dense_network(name, outputs, output):
    """One layer, with the tensors NAME.w and NAME.b."""
    layer = {"kind": "dense", "outputs": outputs, "activation": "identity"}
    layer |= {"weight": f"{name}.w", "bias": f"{name}.b"}
    return {"input": TILE_INPUT, "layers": [layer], "output": output}


def constant_model(version, digit=None, bias=5.0, **metadata):
    """A model that reads every tile as `digit`, by default the last digit of its version."""
    biases = np.zeros(10)
    biases[version % 10 if digit is None else digit] = bias
    networks = {"main": dense_network("main", 10, {"kind": "probabilities", "temperature": 1})}
    return encode(networks, {"main.w": np.zeros((10, 784)), "main.b": biases}, version, **metadata)


def dimming_autoencoder(version=1):
    """An autoencoder that gives each tile back at half its brightness."""
    networks = {"main": dense_network("main", 784, {"kind": "values"})}
    return encode(networks, {"main.w": np.eye(784) / 2, "main.b": np.zeros(784)}, version)


def with_version(data, version):
    """The model in `data` under another version."""
    (length,) = struct.unpack_from("<Q", data)
    header = json.loads(data[8 : 8 + length])
    metadata = {key.removeprefix("inkling."): v for key, v in header.pop("__metadata__").items()}
    del metadata["version"], metadata["checksum"]
    body = data[8 + length :]
    tensors = {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in header.items()
    }
    return encode(json.loads(metadata.pop("networks")), tensors, version, **metadata)


def replace(path, data):
    draft = path.with_name(".draft")
    draft.write_bytes(data)
    draft.rename(path)
