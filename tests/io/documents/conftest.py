import pytest

from maskwright.config.corpus import CorpusSettings
from maskwright.io.documents import read_document


@pytest.fixture
def read(tmp_path):
    """Reads a document's bytes as a run that hides identifiers does."""

    def run(kind, content, **options):
        (tmp_path / "document").write_bytes(content)
        return read_document(tmp_path / "document", kind, CorpusSettings(**{"is_sensitive": True} | options))

    return run
