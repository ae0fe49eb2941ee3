"""One digit on every kind of paper, and ink that is no digit."""

import numpy as np
import pytest
from harness import ROOT, records
from pictures import (
    encoded,
    enlarged,
    painted,
    photographed,
    placed,
    thinned,
)
from PIL import Image, ImageDraw, ImageOps
from single_digits import BY_DIGITS, TILES, in_alpha, ink_of, read


def lined(ink, xs=(), ys=(), colour=(30, 30, 30), width=2, turn=0, pen=(20, 20, 20)):
    paper = Image.new("RGB", (3 * ink.shape[1], 3 * ink.shape[0]), "white")
    draw, (height, across) = ImageDraw.Draw(paper), ink.shape
    for x in xs:
        draw.line([(across + x, 0), (across + x, paper.height)], colour, width)
    for y in ys:
        draw.line([(0, height + y), (paper.width, height + y)], colour, width)
    paper = paper.rotate(turn, Image.BILINEAR).crop((across, height, 2 * across, 2 * height))
    return Image.fromarray(np.minimum(np.asarray(paper), np.asarray(painted(ink, pen))))


def boxed(ink, inset, pen=(20, 20, 20)):
    image = painted(ink, pen)
    corners = (inset, inset, image.width - 1 - inset, image.height - 1 - inset)
    ImageDraw.Draw(image).rectangle(corners, outline="black", width=2)
    return image


def shadowed(ink):
    ys, xs = np.indices(ink.shape)
    light = np.where(xs + ys / 2 < 85, 0.45, 1)[..., None]
    return Image.fromarray((np.asarray(painted(ink)) * light).astype(np.uint8))


def specked(ink):
    specks = np.random.default_rng(1).random(ink.shape) < 0.004
    return painted(np.maximum(ink, specks))


def on_a_table(ink):
    return ImageOps.expand(painted(ink), (35, 22, 28, 40), (60, 40, 30))


def cropped(ink):
    ys, xs = np.nonzero(ink > 0.3)
    return ink[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]


def hair_thin(digit):
    ink = enlarged(TILES[digit], 560) > 0.5
    line = ink & ~(np.roll(ink, 2, 0) & np.roll(ink, 2, 1))
    return painted(line.astype(float))


EVERY_30 = range(-85, 200, 30)
PAPERS = {
    "light on dark": lambda d: painted(ink_of(d), (240, 240, 240), (15, 15, 30)),
    "yellow on white": lambda d: painted(ink_of(d), (255, 240, 0)),
    "red on green": lambda d: painted(ink_of(d), (200, 40, 40), (40, 200, 40)),
    "faint pencil": lambda d: painted(ink_of(d), (215, 215, 215), (240, 240, 240)),
    "hair-thin": hair_thin,
    "fat": lambda d: painted(thinned(ink_of(d, 168), -3)),
    "a sharp shadow": lambda d: shadowed(ink_of(d)),
    "specks": lambda d: specked(ink_of(d)),
    "a photograph": lambda d: photographed(TILES[d], np.random.default_rng(d)),
    "ruled": lambda d: lined(ink_of(d), ys=EVERY_30, colour=(120, 150, 220)),
    "ruled in black": lambda d: lined(ink_of(d), ys=[12, 70]),
    "squared": lambda d: lined(ink_of(d), EVERY_30, EVERY_30, (130, 150, 200), 1),
    "squared and turned": lambda d: lined(ink_of(d), EVERY_30, EVERY_30, (90, 90, 120), turn=3),
    "a box at the edge": lambda d: boxed(ink_of(d), 0),
    "a box inside": lambda d: boxed(ink_of(d), 7),
    "pencil in a box": lambda d: boxed(ink_of(d), 4, (185, 185, 185)),
    "two edges of a box": lambda d: lined(ink_of(d), xs=[4], ys=[95]),
    "paper on a table": lambda d: on_a_table(ink_of(d)),
    "in a corner": lambda d: painted(placed(cropped(ink_of(d)), 500, 700, 0, 0)),
    "touching the border": lambda d: painted(cropped(ink_of(d))),
    "fat and near the border": lambda d: painted(np.pad(cropped(thinned(ink_of(d, 168), -3)), 3)),
    "ten pixels": lambda d: painted(enlarged(TILES[d], 14)[2:12, 2:12]),
}


@pytest.mark.parametrize("paper", PAPERS)
def test_ink_is_found_on(paper, tmp_path):
    pictures = [PAPERS[paper](digit) for digit in range(10)]
    for flags in ([], ["--length", 1]):
        answers = read(tmp_path, pictures, *flags, *BY_DIGITS)
        assert [answer["text"] for answer in answers] == list("0123456789")
    answers = read(tmp_path, pictures)
    misread = [each["verdict"] for digit, each in enumerate(answers) if each["text"] != str(digit)]
    assert (len(misread) <= 1, "accepted" in misread) == (True, False)


def test_the_hole_of_a_fat_0_is_not_the_ink(tmp_path):
    ink = cropped(thinned(ink_of(0, 168), -8))
    pictures = [
        painted(ink, *colours) for colours in [((0,) * 3, (255,) * 3), ((255,) * 3, (0,) * 3)]
    ]
    pictures += [picture.resize((16, 16), Image.BOX) for picture in pictures]
    assert [answer["text"] for answer in read(tmp_path, pictures, "--length", 1)] == ["0"] * 4


def test_straight_strokes_are_not_taken_for_rules(tmp_path):
    strokes = {
        "1": [[(30, 25), (50, 4), (50, 95)], [(20, 95), (80, 95)]],
        "4": [[(65, 99), (65, 0), (0, 65), (99, 65)]],
        "7": [[(0, 1), (98, 1), (35, 99)]],
        "5": [[(80, 10), (20, 10), (20, 48), (80, 48), (80, 90), (20, 90)]],
    }
    pictures = [Image.new("L", (100, 100), 255) for _ in strokes]
    for picture, lines in zip(pictures, strokes.values(), strict=True):
        for line in lines:
            ImageDraw.Draw(picture).line(line, 0, 3)
    assert [answer["text"] for answer in read(tmp_path, pictures, *BY_DIGITS)] == list(strokes)


def test_a_digit_is_found_in_a_photo_of_50_megapixels(tmp_path):
    photo = Image.new("L", (8200, 6100), 210)
    photo.paste(painted(enlarged(TILES[3], 700), paper=(210,) * 3), (7000, 400))
    [answer] = read(tmp_path, [encoded(photo, "JPEG")])
    assert answer["text"] == "3"
    np.testing.assert_allclose(answer["digits"][0]["box"][:2], [7200, 520], atol=80)


def test_what_is_no_digit_is_never_accepted(tmp_path):
    random, blank = np.random.default_rng(1), np.zeros((100, 120))
    ys, xs = np.indices(blank.shape)
    dots = [(np.hypot(xs - 50, ys - 40) < radius).astype(float) for radius in (1, 3, 8, 30)]
    inks = [blank, blank + 1, *dots, random.random((28, 28)), random.random((200, 200))]
    inks += [random.random((40, 40)) < 0.5, random.random((90, 90)) < 0.05]
    pictures = [painted(ink * 1.0) for ink in inks]
    pictures += [boxed(blank, 5), lined(blank, EVERY_30, EVERY_30), in_alpha(blank, "black")]
    for flags in ([], ["--length", 1]):
        answers = read(tmp_path, pictures, *flags)
        assert [i for i, a in enumerate(answers) if a.get("verdict") == "accepted"] == []
        for answer in answers[:2] + answers[-3:]:
            assert (answer["text"], answer["verdict"]) == ("", "no_digit")

    tiles = np.array([np.asarray(painted(ink * 1.0).convert("L").resize((28, 28))) for ink in inks])
    np.save(tmp_path / "tiles.npy", np.concatenate([tiles, 255 - tiles]))
    assert "accepted" not in {a["verdict"] for a in records("read", tmp_path / "tiles.npy")}


def test_the_least_confidence_can_be_moved():
    def verdict(*flags):
        return records("read", ROOT / "samples/7.png", *flags)[0]["verdict"]

    assert (verdict(), verdict("--min-confidence", 1)) == ("accepted", "unsure")
