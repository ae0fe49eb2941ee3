"""Picture files of every format, as people save them."""

import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tiffs
from harness import run
from pictures import (
    OBLONG,
    encoded,
    painted,
    placed,
    with_oblong_pixels,
)
from PIL import Image
from single_digits import BY_DIGITS, in_alpha, ink_of, read


def with_clear_margin(ink):
    canvas = Image.new("RGBA", (ink.shape[1] + 90, ink.shape[0] + 90))
    canvas.paste(painted(ink), (30, 40))
    return canvas


def text_pgm(ink):
    rows = "\n".join(" ".join(str(round(1000 - 900 * v)) for v in row) for row in ink)
    return f"P2\n# a comment\n{ink.shape[1]} {ink.shape[0]}\n1000\n{rows}\n".encode()


def bilevel(ink):
    return Image.fromarray(ink < 0.5)


FORMATS = {
    "png_palette": lambda ink: encoded(painted(ink).quantize(8)),
    "png_1_bit": lambda ink: encoded(bilevel(ink)),
    "png_16_bit": lambda ink: encoded(Image.fromarray((60000 - 50000 * ink).astype(np.uint16))),
    "png_black_in_alpha": lambda ink: encoded(in_alpha(ink, "black")),
    "png_white_in_alpha": lambda ink: encoded(in_alpha(ink, "white").convert("LA")),
    "png_clear_margin": lambda ink: encoded(with_clear_margin(ink)),
    "jpeg": lambda ink: encoded(painted(ink), "JPEG", quality=30),
    "jpeg_progressive": lambda ink: encoded(painted(ink), "JPEG", progressive=True),
    "jpeg_cmyk": lambda ink: encoded(painted(ink).convert("CMYK"), "JPEG"),
    "tiff_lzw": lambda ink: encoded(painted(ink), "TIFF", compression="tiff_lzw"),
    "tiff_group3": lambda ink: encoded(bilevel(ink), "TIFF", compression="group3"),
    "tiff_group4": lambda ink: encoded(bilevel(ink), "TIFF", compression="group4"),
    "tiff_coarse_fax": lambda ink: encoded(bilevel(ink[::2]), "TIFF", dpi=(204, 98)),
    "tiff_tiles": lambda ink: tiffs.tiff(tiffs.page(np.asarray(painted(ink)), tile=(16, 32))),
    "tiff_planes": lambda ink: tiffs.tiff(tiffs.page(np.asarray(painted(ink)), planes=True)),
    "tiff_jpeg": lambda ink: encoded(painted(ink).convert("YCbCr"), "TIFF", compression="jpeg"),
    "tiff_white_in_alpha": lambda ink: encoded(in_alpha(ink, "white").convert("LA"), "TIFF"),
    "bmp": lambda ink: encoded(painted(ink), "BMP"),
    "bmp_1_bit": lambda ink: encoded(bilevel(ink), "BMP"),
    "bmp_palette": lambda ink: encoded(painted(ink).quantize(100), "BMP"),
    "webp": lambda ink: encoded(painted(ink), "WEBP"),
    "webp_alpha": lambda ink: encoded(in_alpha(ink, "blue"), "WEBP", lossless=True),
    "pgm": lambda ink: encoded(painted(ink).convert("L"), "PPM"),
    "pgm_text": text_pgm,
    "pgm_text_with_cr": lambda ink: text_pgm(ink).replace(b"\n", b"\r"),
    "pbm": lambda ink: encoded(bilevel(ink), "PPM"),
    "ppm": lambda ink: encoded(painted(ink), "PPM"),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_known_by_its_content(kind, tmp_path):
    answers = read(tmp_path, [FORMATS[kind](ink_of(digit)) for digit in (2, 5, 7)])
    assert [(a.get("text", a), a["verdict"]) for a in answers] == [(d, "accepted") for d in "257"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_orientation_is_honoured_in_answers_boxes_and_regions(kind, tmp_path):
    upright = painted(np.hstack([ink_of(2), ink_of(5)]))
    undo = [None, Image.FLIP_LEFT_RIGHT, Image.ROTATE_180, Image.FLIP_TOP_BOTTOM, Image.TRANSPOSE]
    undo += [Image.ROTATE_90, Image.TRANSVERSE, Image.ROTATE_270]
    files = []
    for orientation, turn in enumerate(undo, 1):
        (exif := Image.Exif())[0x112] = orientation
        stored = upright if turn is None else upright.transpose(turn)
        files.append(encoded(stored, kind, exif=exif.tobytes()))
    answers = read(tmp_path, files, "--region", "120,0,120,100")
    assert [answer["text"] for answer in answers] == ["5"] * 8
    boxes = np.array([answer["digits"][0]["box"] for answer in answers])
    ys, xs = np.nonzero(ink_of(5) > 0.3)
    expected = [120 + xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
    np.testing.assert_allclose(boxes, [expected] * 8, atol=3)


def test_each_region_of_each_page_is_read(tmp_path, serve):
    pages = [bilevel(np.hstack([ink_of(d), ink_of(d + 1)])) for d in (2, 6)]
    fax = encoded(pages[0], "TIFF", compression="group4", save_all=True, append_images=pages[1:])
    regions = ["--region", "120,0,999,999", "--region", "0,0,120,100", "--region", "500,0,9,9"]
    answers = read(tmp_path, [fax], *regions, "--save-tiles", tmp_path / "tiles")
    assert [(a["index"], a["field"], a.get("text")) for a in answers] == [
        (page, field, text)
        for page, texts in enumerate([("3", "2", None), ("7", "6", None)])
        for field, text in enumerate(texts)
    ]
    assert "outside the picture, which is 240x100" in answers[2]["error"]
    assert Image.open(tmp_path / "tiles/0-1-0-0.png").size == (28, 28)
    assert read(tmp_path, [fax], *regions, "--server", serve("--engine", "cpu").address) == read(
        tmp_path, [fax], *regions, "--engine", "cpu"
    )


def outline(answers):
    return [(a["text"], a["confidence"], [d["box"] for d in a["digits"]]) for a in answers]


def number(scale=1):
    return np.hstack([ink_of(digit, 84 * scale)[:, 20:-10] for digit in (4, 0, 7, 1)])


@pytest.mark.parametrize("kind", OBLONG)
def test_oblong_pixels_are_made_square_and_boxes_stay_in_the_files_own(kind, tmp_path):
    [square] = read(tmp_path, [painted(number())], *BY_DIGITS)
    boxes = np.array([digit["box"] for digit in square["digits"]])
    shapes = [(204, 391), (204, 98), (100, 140), (400, 100), (50, 400), (400, 50)]
    for turned in (False, True):
        files = [with_oblong_pixels(painted(number()), kind, dpi, turned) for dpi in shapes]
        assert [answer["text"] for answer in read(tmp_path, files)] == ["4071"] * len(shapes)
        for dpi, answer in zip(shapes, read(tmp_path, files, *BY_DIGITS), strict=True):
            assert (answer["text"], answer["verdict"]) == ("4071", "accepted"), dpi
            own = np.array([digit["box"] for digit in answer["digits"]])
            np.testing.assert_allclose(own * 100 / (dpi * 2), boxes, atol=5)


def test_a_region_of_a_large_page_with_oblong_pixels(tmp_path):
    page = painted(placed(number(), 1100, 850, 700, 300)).convert("L")
    fax = with_oblong_pixels(page, "TIFF", (204, 391))
    for flags in ([], ["--region", "600,2700,800,450"]):
        [answer] = read(tmp_path, [fax], *flags)
        assert answer["text"] == "4071"
        np.testing.assert_allclose(answer["digits"][0]["box"][:2], [660, 2830], atol=30)


def test_a_resolution_that_must_be_a_mistake_is_ignored(tmp_path):
    (only_across := Image.Exif())[0x11A] = 300
    image = painted(number())
    files = [encoded(image, dpi=dpi) for dpi in [(72, 1), (0, 300), (204, 196)]]
    plain, *others = outline(read(tmp_path, [image, *files, encoded(image, exif=only_across)]))
    assert others == [plain] * 4


@pytest.mark.parametrize("scale", [1, 6])
def test_every_layout_of_a_tiff_gives_the_same_pixels(scale, tmp_path):
    grey = np.asarray(painted(number(scale)).convert("L"))
    colours = np.dstack([grey] * 3)
    opaque = np.dstack([colours, np.full_like(grey, 255)])
    layouts = [{}, {"rows": 7}, {"tile": (48, 256)}, {"tile": (16, 16)}]
    layouts += [layout | {"planes": True} for layout in layouts]
    files = [
        tiffs.tiff(tiffs.page(samples * depth, tags=tags, **layout))
        for samples, tags in [(grey, {}), (colours, {}), (opaque, {tiffs.EXTRA_SAMPLES: 2})]
        for depth in (np.array([1], np.uint8), np.array([257], np.uint16))
        for layout in layouts
    ]
    # Four samples of brightness share two of colour.
    blocks = grey[: len(grey) // 2 * 2].reshape(len(grey) // 2, 2, -1, 2).swapaxes(1, 2)
    shared = np.pad(blocks.reshape(-1, 4), [(0, 0), (0, 2)], constant_values=128)
    tags, _ = tiffs.page(colours, tags={tiffs.PHOTOMETRIC: 6, tiffs.SUBSAMPLING: [2, 2]})
    files.append(tiffs.tiff((tags, [zlib.compress(shared.tobytes())])))
    plain, *others = outline(read(tmp_path, [Image.fromarray(grey), *files]))
    assert plain[0] == "4071"
    assert others == [plain] * len(files)


def test_a_tiffs_thumbnails_and_masks_are_no_pages(tmp_path):
    def page(digit, kind=0):
        samples = np.asarray(painted(ink_of(digit)))
        return tiffs.page(samples, tags={tiffs.SUBFILE_TYPE: kind})

    thumbnail = page(0, tiffs.THUMBNAIL)
    mask = tiffs.page(ink_of(1) < 2, tags={tiffs.SUBFILE_TYPE: tiffs.MASK, tiffs.PHOTOMETRIC: 4})
    cases = [
        (tiffs.tiff(thumbnail, page(2), mask, page(5), thumbnail), "25"),
        (tiffs.tiff(mask, page(2)), "2"),
        (tiffs.tiff(thumbnail, page(2), below_first=True), "2"),
        (tiffs.tiff(mask, thumbnail), "0"),
    ]
    for file, digits in cases:
        answers = read(tmp_path, [file])
        assert [(a["index"], a["text"]) for a in answers] == list(enumerate(digits))


def test_a_tiff_may_carry_a_large_tag(tmp_path):
    file = encoded(painted(number()), "TIFF", icc_profile=bytes(20 << 20))
    assert read(tmp_path, [file])[0]["text"] == "4071"


def test_a_bmp_of_several_bands_gives_the_same_pixels_as_a_png(tmp_path):
    ink = placed(number(), 1300, 401, 600, 9)
    grey, clear = painted(ink).convert("L"), in_alpha(ink, "black")
    top_down = bytearray(encoded(grey.transpose(Image.FLIP_TOP_BOTTOM), "BMP"))
    struct.pack_into("<i", top_down, 22, -grey.height)
    unused_alpha = grey.convert("RGBA")
    unused_alpha.putalpha(0)
    files = [bytes(top_down), *(encoded(i, "BMP") for i in (grey, unused_alpha, clear))]
    expected = outline(read(tmp_path, [grey, grey, grey, clear]))
    assert outline(read(tmp_path, files)) == expected
    assert expected[-1][0] == "4071"


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_nothing_else(progressive, tmp_path):
    whole = encoded(painted(number()), "JPEG", progressive=progressive)
    plain, *others = outline(read(tmp_path, [whole, whole[:-1], whole[:-2]]))
    assert others == [plain] * 2
    markers = [i for i in range(2, len(whole)) if whole[i : i + 2] in (b"\xff\xc4", b"\xff\xda")]
    answers = read(tmp_path, [whole[:end] for end in [*markers, len(whole) - 4]])
    assert {a.get("error") for a in answers} == {"the JPEG file is damaged: it is cut short"}


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_large_progressive_jpeg_reads_as_a_plain_one(mode, tmp_path):
    photo = Image.new("RGB", (5003, 3501), (210, 200, 190))
    photo.paste(painted(number(6), paper=(210, 200, 190)), (2900, 2950))
    files = [encoded(photo.convert(mode), "JPEG", progressive=way) for way in (False, True)]
    plain, *others = read(tmp_path, [*files, files[1][:-2], files[1][:-200]])
    assert "cut short" in others.pop()["error"]
    for other in others:
        assert other["text"] == plain["text"] == "4071"
        np.testing.assert_allclose(other["digits"][3]["box"], plain["digits"][3]["box"], atol=8)


def test_a_cut_file_gets_its_error_and_the_others_go_on(tmp_path):
    files = [make(ink_of(4)) for make in FORMATS.values()]
    *cut, whole = read(tmp_path, [data[: len(data) * 2 // 3] for data in files] + files[:1])
    assert {kind: a for kind, a in zip(FORMATS, cut, strict=True) if "error" not in a} == {}
    assert whole["text"] == "4"


def test_refusals_name_their_cause(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 0, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header))
    cases = {
        "the PDF file is damaged": b"%PDF-1.7\n",
        "AVIF files are not read: convert it to PNG": b"\0\0\0\x18ftypavif\0\0\0\0mif1avif",
        "60000x60000 pixels are over the limit": huge + b"\0\0\0\0IDAT",
        "pages are over the limit": tiffs.tiff(*[tiffs.page(np.zeros((8, 8), np.uint8))] * 10_001),
        "bytes are over the limit": huge + bytes(61 << 20),
        "the file is empty": b"",
    }
    for words, answer in zip(cases, read(tmp_path, list(cases.values())), strict=True):
        assert words in answer["error"]


def test_pngsuite():
    if "INKLING_TEST_DATA" not in os.environ:
        pytest.skip("INKLING_TEST_DATA is not set")
    folder = Path(os.environ["INKLING_TEST_DATA"]) / "pngsuite"
    lines = run("inkling", "read", folder, "--format", "json").stdout.splitlines()
    refused = {Path(a["source"]).name: "error" in a for a in map(json.loads, lines)}
    assert refused == {path.name: path.name.startswith("x") for path in folder.glob("*.png")}
