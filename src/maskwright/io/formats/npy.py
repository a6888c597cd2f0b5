"""NumPy's .npy, for the vectors of `embed`. It holds no other column, and no pickled object."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from maskwright.io.rows import Row, Sink


class NpySink(Sink):
    """Writes vectors as [rows, size] or, if each row has several, as a structured array with a field for each."""

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        for number, row in enumerate(rows):
            vectors = {name: np.array(vector, "<f4") for name, vector in row.values.items()}
            if not number:
                fields = [(name, "<f4", vector.shape) for name, vector in vectors.items()]
                kind, shape = (fields, ()) if len(fields) > 1 else fields[0][1:]
                header = {"descr": kind, "fortran_order": False, "shape": (self.row_count, *shape)}
                np.lib.format.write_array_header_1_0(target, header)
            target.write(b"".join(vector.tobytes() for vector in vectors.values()))
