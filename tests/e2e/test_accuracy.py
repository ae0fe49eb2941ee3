"""Holds the models to the figures of docs/models.md.

Each expectation is the count that was measured. Another instruction set or a GPU's float16 may tip
a close call, so a count may differ by a field or two. It may not be better by more than that
either: the documented figure would then be stale, and this guard slack.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from harness import SAMPLES, SANITIZED, records, run
from pictures import mnist_set, write_numbers, write_photographs
from PIL import Image, ImageDraw
from public_forms import tally_pages

pytestmark = pytest.mark.skipif(SANITIZED, reason="the release build measures accuracy")
BY_DIGITS = ["--model", "digits-accurate"]


class Score(NamedTuple):
    fields: int
    wrong: int
    accepted: int
    wrong_accepted: int


def expect(score, *args):
    [record] = records("eval", *args)
    assert record["count"] == score.fields
    slack = 1 if score.fields < 1000 else 2
    assert record["count"] - record["correct"] == pytest.approx(score.wrong, abs=slack)
    # Of thousands of fields, a few lie right at the thresholds.
    near_thresholds = max(slack, score.fields // 2000)
    assert record["accepted"] == pytest.approx(score.accepted, abs=near_thresholds)
    wrong_accepted = record["accepted"] - record["accepted_correct"]
    assert wrong_accepted == pytest.approx(score.wrong_accepted, abs=min(score.wrong_accepted, 1))


@pytest.mark.parametrize(
    ("model", "score"),
    [
        ("digits", Score(10_000, wrong=42, accepted=9667, wrong_accepted=6)),
        ("digits-accurate", Score(10_000, wrong=30, accepted=9688, wrong_accepted=7)),
        ("digits-paper", Score(10_000, wrong=123, accepted=9650, wrong_accepted=41)),
        ("digits-mlp", Score(10_000, wrong=61, accepted=9685, wrong_accepted=10)),
    ],
)
def test_mnist(model, score, mnist):
    expect(score, mnist, "--model", model)


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("mnist", Score(10_000, wrong=43, accepted=9668, wrong_accepted=6)),
        ("cheques", Score(454, wrong=57, accepted=228, wrong_accepted=4)),
    ],
)
def test_int8_costs_next_to_nothing(name, score, mnist):
    """These figures are in docs/performance.md."""
    flags = ["--engine", "cpu", "--precision", "int8"]
    if b"cannot start" in run("inkling", "read", SAMPLES, *flags).stderr:
        pytest.skip("this CPU lacks the instructions for int8")
    expect(score, mnist.parent / name, *flags)


def test_the_autoencoder(mnist):
    [record] = records("eval", mnist, "--model", "autoencoder")
    assert record["mean_squared_error"] == pytest.approx(0.0040, abs=0.00005)


@pytest.mark.parametrize(
    ("name", "flags", "score"),
    [
        ("drawn", [], Score(175, wrong=1, accepted=168, wrong_accepted=0)),
        ("drawn", ["--length", 1], Score(175, wrong=1, accepted=169, wrong_accepted=0)),
        ("paper", [], Score(160, wrong=1, accepted=142, wrong_accepted=0)),
        ("paper", ["--length", 1], Score(160, wrong=0, accepted=146, wrong_accepted=0)),
        ("usps", [], Score(7291, wrong=29, accepted=7050, wrong_accepted=7)),
        ("strings", [], Score(150, wrong=18, accepted=38, wrong_accepted=1)),
    ],
)
def test_other_writers(name, flags, score, mnist):
    expect(score, mnist.parent / name, *flags, *BY_DIGITS)


@pytest.mark.parametrize(
    ("name", "flags", "score"),
    [
        ("drawn", [], Score(175, wrong=2, accepted=162, wrong_accepted=1)),
        ("paper", [], Score(160, wrong=3, accepted=153, wrong_accepted=0)),
        ("strings", [], Score(150, wrong=11, accepted=81, wrong_accepted=1)),
        ("cheques", [], Score(454, wrong=56, accepted=226, wrong_accepted=4)),
        (
            "tally-fields",
            ["--compare", "value"],
            Score(900, wrong=26, accepted=774, wrong_accepted=2),
        ),
        ("capitals", [], Score(422, wrong=11, accepted=11, wrong_accepted=11)),
    ],
)
def test_the_line_reader(name, flags, score, mnist):
    expect(score, mnist.parent / name, *flags)


def test_photos_of_tally_forms(mnist, tmp_path):
    """This is in docs/forms.md. OpenCV's kernels differ between CPUs, so it has more slack."""
    [score] = records("form", "eval", *tally_pages(mnist.parent, tmp_path))
    filled = score["filled"]
    assert (filled["count"], filled["correct"] >= 224, filled["accepted"] >= 195) == (
        240,
        True,
        True,
    )
    assert filled["accepted"] - filled["accepted_correct"] <= 4


def test_no_letter_is_accepted(mnist):
    [record] = records("eval", mnist.parent / "nondigit")
    assert (record["count"], record["accepted"]) == (2000, 0)


def test_photographs(mnist, tmp_path):
    """The first tenth of the documented set, which takes long to make."""
    tiles, labels = mnist_set(mnist)
    folder = write_photographs(tmp_path, tiles[:1000], labels[:1000])
    expect(Score(1000, wrong=4, accepted=945, wrong_accepted=2), folder, *BY_DIGITS)


@pytest.mark.parametrize(
    ("touching", "overlap", "score"),
    [
        (0, 0, Score(1000, wrong=21, accepted=762, wrong_accepted=2)),
        (1 / 3, 0, Score(1000, wrong=86, accepted=543, wrong_accepted=3)),
        (1 / 3, 1, Score(1000, wrong=178, accepted=417, wrong_accepted=7)),
    ],
    ids=["apart", "touching", "overlapping"],
)
def test_numbers(touching, overlap, score, mnist, tmp_path):
    expect(
        score,
        write_numbers(tmp_path / "set", *mnist_set(mnist), 1000, touching, overlap),
        *BY_DIGITS,
    )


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
