"""A paraphrase with the code for GPUs, which runs on a CPU too."""

from tests.test_gpu import assert_same, load  # noqa: F401


def test_a_gpu_paraphrases_as_the_cpu_does(load, lenient, lenient_folder):  # noqa: F811
    texts = ["The doctor made a mistake.", "We found out that the restaurant was big. " * 30]
    results = load(lenient_folder).rewrite(texts)
    assert_same(results, lenient.rewrite(texts))
    assert all(result.edits for result in results)
