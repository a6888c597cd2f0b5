import pytest


@pytest.fixture(scope="package", autouse=True)
def few_resamples():
    """No test of training reads an interval, and a thousand resamples take longer than a short run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("maskwright.eval.metrics.intervals.DRAWS", 20)
        yield
