"""tests/cli/test_bad_input.py imports `workbook` from here."""

from tests.io.samples import workbook

__all__ = ["workbook"]
