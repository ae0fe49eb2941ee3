"""From an array to Recognize's messages, and from its replies to arrays."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InklingError, InvalidInputError
from ._job import CallOptions, Job, ModelId
from ._results import VERDICTS, Recognition
from .v1 import recognizer_pb2 as pb

_TILE_SHAPES = {(28, 28), (784,), (1, 28, 28), (28, 28, 1)}


class TileOptions(CallOptions, total=False):
    with_verdicts: bool


def _as_tiles(tiles: ArrayLike) -> NDArray[Any]:
    array = np.asarray(tiles)
    if array.dtype.kind not in "buif":
        raise InvalidInputError(
            f"tiles must be an array of numbers, not of {array.dtype}; read() takes picture files"
        )
    if array.shape[1:] in _TILE_SHAPES:
        return array
    if array.shape in _TILE_SHAPES:
        return array[np.newaxis]
    raise InvalidInputError(
        f"tiles have the shape {array.shape}; pass (n, 28, 28), (n, 784) or one tile, "
        "or give a picture of another size to read()"
    )


def _check_scale(tiles: NDArray[Any], pixel_max: float | None) -> None:
    if pixel_max not in (None, 1, 255):
        raise InvalidInputError(f"pixel_max must be 1 or 255, not {pixel_max}")
    # Bytes are all in range, so one above 1 settles it, and spares a pass over a large array.
    if tiles.size == 0 or (tiles.dtype == np.uint8 and pixel_max != 1 and tiles[0].max() > 1):
        return
    low, high, limit = tiles.min(), tiles.max(), pixel_max or 255
    if not (low >= 0 and high <= limit):
        raise InvalidInputError(
            f"the pixels run from {low} to {high}; pass 0 for paper up to {limit} for ink, "
            "with no normalising"
        )
    if pixel_max is None and 0 < high <= 1:
        raise InvalidInputError(
            "no pixel is above 1, so they look like 0..1: pass pixel_max=1, or 0 for paper and "
            "255 for ink (pixel_max=255 if they really are that faint)"
        )


def _varint(number: int) -> bytes:
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


class TileJob(Job[Recognition]):
    method = "Recognize"
    part_size = 4096

    def __init__(self, tiles: ArrayLike, pixel_max: float | None, **options: Unpack[TileOptions]):
        self._tiles = _as_tiles(tiles)
        _check_scale(self._tiles, pixel_max)
        self._scale = 255 if pixel_max == 1 else 1
        request = pb.RecognizeRequest(**options)
        self._options = request.SerializeToString()

        count = len(self._tiles)
        self._arrays: dict[str, NDArray[Any]] = {
            "digits": np.empty(count, np.uint8),
            "confidences": np.empty(count, np.float32),
        }
        if request.with_probabilities:
            self._arrays["probabilities"] = np.empty((count, 10), np.float32)
        if request.with_verdicts or request.HasField("min_confidence"):
            self._arrays["verdicts"] = np.empty(count, np.uint8)

    def split(self) -> list[range]:
        places = range(len(self._tiles))
        return [places[first : first + self.part_size] for first in places[:: self.part_size]]

    def request(self, part: range) -> bytes:
        tiles = self._tiles[part.start : part.stop]
        if tiles.dtype.kind == "f" or self._scale != 1:
            tiles = tiles.astype(np.float32) * self._scale + 0.5
        pixels = np.ascontiguousarray(tiles, np.uint8).reshape(-1).data
        # Field 1, written by hand: through a message object the pixels would be copied thrice.
        return b"".join([b"\x0a", _varint(len(pixels)), pixels, self._options])

    def keep(self, part: range, reply: bytes) -> ModelId:
        message = pb.RecognizeResponse.FromString(reply)
        for name, array in self._arrays.items():
            values, place = getattr(message, name), array[part.start : part.stop].reshape(-1)
            if len(values) != place.size:
                raise InklingError(f"the reply has {len(values)} {name} for {len(part)} tiles")
            place[:] = np.fromiter(values[:], place.dtype, place.size)
        return message.model, message.version, message.checksum

    def result(self, model: ModelId) -> Recognition:
        arrays = self._arrays
        verdicts = (
            np.take(VERDICTS, arrays["verdicts"], mode="clip") if "verdicts" in arrays else None
        )
        return Recognition(
            arrays["digits"], arrays["confidences"], arrays.get("probabilities"), verdicts, *model
        )
