"""The ink of the sample digits, and a way to read many pictures of them at once."""

import json

import numpy as np
from harness import SAMPLES, read_tiles, run
from pictures import encoded, enlarged, placed
from PIL import Image

TILES = read_tiles(SAMPLES)
BY_DIGITS = ["--model", "digits-accurate"]  # It finds and cuts the ink itself.


def read(folder, files, *flags):
    """A record for each of some files' bytes, errors included."""
    paths = [folder / f"{i}.bin" for i in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data if isinstance(data, bytes) else encoded(data))
    done = run("inkling", "read", *paths, *flags, "--format", "json")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any("error" in answer for answer in answers), done.stderr
    return answers


def ink_of(digit, size=84):
    return placed(enlarged(TILES[digit], size), size + 16, size + 36, 10, 24)


def in_alpha(ink, colour):
    image = Image.new("RGBA", ink.shape[::-1], colour)
    image.putalpha(Image.fromarray((255 * ink).astype(np.uint8)))
    return image
