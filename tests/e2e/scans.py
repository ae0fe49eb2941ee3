"""Pictures of the sample digits, dark on white paper."""

import io

import numpy as np
from harness import SAMPLES, read_tiles
from PIL import Image

TILES = read_tiles(SAMPLES).reshape(10, 28, 28)
SIDE = 84  # Each digit has a square of so many pixels.


def image_of(number):
    tiles = np.hstack([TILES[int(digit)] for digit in number])
    return Image.fromarray(255 - tiles).resize((SIDE * len(number), SIDE), Image.BICUBIC)


def picture_of(number, form="PNG"):
    image_of(number).save(file := io.BytesIO(), form)
    return file.getvalue()


def pages_of(*numbers):
    first, *others = map(image_of, numbers)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return file.getvalue()


SEVEN = picture_of("7")
