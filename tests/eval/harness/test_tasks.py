"""Loading and sampling tasks."""

import pytest

pytestmark = pytest.mark.slow


def test_samples_nest_and_offsets_keep_them_apart():
    from maskwright.eval.harness.tasks import sample

    small, large, other = sample("a", 99, 0, 5), sample("a", 99, 0, 9), sample("a", 99, 5, 4)
    assert sorted(small + other) == large != list(range(9))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b'{"a": 1}\n{', "line 2"),
        (b"[1]", "line 1"),
        (b'{"a": 1}\n{"b": 1}', "line 2: It lacks 'a'"),
        (b"\xff", "UTF-8"),
        (b'{"a": 1}', "fields"),
    ],
)
def test_a_bad_data_file_is_named(harness, tmp_path, content, cause):
    (tmp_path / "data/sciq/test.jsonl").write_bytes(content)
    status, _, message = harness("--tasks", "sciq")
    assert (status, "sciq" in message, cause in message) == (2, True, True), message
