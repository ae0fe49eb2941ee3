"""Guards the figures of docs/models.md, each with a margin below what was reached."""

import itertools

import numpy as np
import pytest
from harness import SANITIZED, records
from pictures import mnist_set, write_numbers, write_photographs
from PIL import Image, ImageDraw

pytestmark = pytest.mark.skipif(SANITIZED, reason="the release build measures accuracy")


def shares(*args):
    """Percent right, accepted, and right of the accepted."""
    [score] = records("eval", *args)
    right, accepted = score["correct"] / score["count"], score["accepted"] / score["count"]
    return 100 * np.array([right, accepted, score["accepted_correct"] / max(score["accepted"], 1)])


@pytest.mark.parametrize(
    ("model", "least"),
    [
        ("digits", [99.5, 96, 99.9]),
        ("digits-accurate", [99.62, 96, 99.9]),
        ("digits-paper", [98.6, 94, 99.4]),
        ("digits-mlp", [99.0, 95, 99.7]),
    ],
)
def test_mnist(model, least, mnist):
    np.testing.assert_array_less(least, shares(mnist, "--model", model))


def test_the_autoencoder(mnist):
    assert records("eval", mnist, "--model", "autoencoder")[0]["mean_squared_error"] < 0.0045


@pytest.mark.parametrize(
    ("name", "flags", "least"),
    [
        ("drawn", [], [98, 90, 99]),
        ("drawn", ["--length", 1], [98, 90, 99]),
        ("paper", [], [97, 85, 99]),
        ("paper", ["--length", 1], [97, 85, 99]),
        ("usps", [], [99.3, 95, 99.8]),
        ("strings", [], [78, 38, 94]),
    ],
)
def test_other_writers(name, flags, least, mnist):
    np.testing.assert_array_less(least, shares(mnist.parent / name, *flags))


def test_letters_are_refused(mnist):
    assert shares(mnist.parent / "nondigit")[1] < 5


def test_photographs_are_read_nearly_as_well_as_tiles(mnist, tmp_path):
    tiles, labels = mnist_set(mnist)
    assert shares(write_photographs(tmp_path, tiles[:1000], labels[:1000]))[0] > 99


@pytest.mark.parametrize(("touching", "least"), [(0, 95), (1 / 3, 87)])
def test_numbers(touching, least, mnist, tmp_path):
    assert shares(write_numbers(tmp_path / "set", *mnist_set(mnist), 300, touching))[0] > least


SIGNS = {
    "H": [[(0, 0), (0, 10)], [(7, 0), (7, 10)], [(0, 5), (7, 5)]],
    "T": [[(0, 0), (10, 0)], [(5, 0), (5, 10)]],
    "V": [[(0, 0), (4, 10), (8, 0)]],
    "greater": [[(0, 0), (10, 5), (0, 10)]],
    "plus": [[(5, 0), (5, 10)], [(0, 5), (10, 5)]],
    "triangle": [[(5, 0), (0, 10), (10, 10), (5, 0)]],
}


@pytest.mark.parametrize("flags", [[], ["--length", 1], ["--model", "digits"]])
def test_handwritten_signs_are_seldom_accepted(flags, tmp_path):
    random = np.random.default_rng(1)
    for (name, strokes), i in itertools.product(SIGNS.items(), range(10)):
        draw = ImageDraw.Draw(image := Image.new("L", (160, 160), 255))
        for stroke in strokes:
            points = 25 + 11 * np.array(stroke) + random.normal(0, 4, (len(stroke), 2))
            draw.line([*map(tuple, points)], 0, 4 + i, joint="curve")
        image.save(tmp_path / f"{name}-{i}.png")
    readings = records("read", tmp_path, *flags)
    assert len(readings) == 60
    assert sum(reading["verdict"] == "accepted" for reading in readings) <= 4
