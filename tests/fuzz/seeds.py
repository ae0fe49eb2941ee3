"""seeds.py FOLDER writes the first inputs of the picture and table fuzzers, from the tests' own."""

import gzip
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import numpy as np
import test_finding_ink
import test_numbers
import test_pictures
import test_tables
from single_digits import ink_of

folder = Path(sys.argv[1])
for name, make in test_pictures.FORMATS.items():
    (folder / "picture" / name).write_bytes(make(ink_of(7, 20)[8:32, 20:48]))
papers = {name: make(3) for name, make in test_finding_ink.PAPERS.items()}
for name, image in (papers | {"number": test_numbers.written("12.5")}).items():
    pixels = np.asarray(image.convert("L").resize((64, 48))) if hasattr(image, "size") else None
    if pixels is not None:
        (folder / "picture" / name).write_bytes(b"\x3f\0" + pixels.tobytes())

for name, data in (test_tables.LABELLED | test_tables.UNLABELLED).items():
    if len(data) < 14_000:
        (folder / "table" / name).write_bytes(data.encode() if isinstance(data, str) else data)
(folder / "table/labels").write_bytes(gzip.compress(test_tables.npy(np.eye(10, dtype="u1"))))
(folder / "table/listing").write_text('file,label\n"0.png",007\n')
