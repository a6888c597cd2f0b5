import pytest

import maskwright
from maskwright.text.inflection import inflect
from maskwright.text.thesaurus import english_thesaurus
from tests import tiny

TAGS = {"VERB": ("VB", "VBZ", "VBG", "VBD", "VBN"), "NOUN": ("NN", "NNS"), "": ("VB",)}
IN_SEVERAL_TOKENS = {"eatery"}


@pytest.fixture(scope="session")
def lenient_folder(tmp_path_factory):
    """A model that has the thesaurus's words as tokens and finds them all equally likely, so that every one fits."""
    words = set()
    for (part, headword), entries in english_thesaurus().entries.items():
        for phrase in [headword, *(alternative for entry in entries for alternative in entry.alternatives)]:
            first, *rest = phrase.rstrip("?").split()
            words |= {*rest, *(inflect(first, tag) or first for tag in TAGS[part])}
    tokenizer = tiny.wordpiece(cased=False, words=[*sorted(words - IN_SEVERAL_TOKENS), "##ery", "apple", "pear"])
    return tiny.save(tmp_path_factory.mktemp("lenient"), "bert", spread=0.0, tokenizer=tokenizer)


@pytest.fixture(scope="session")
def lenient(lenient_folder):
    return maskwright.load(lenient_folder, device="cpu", precision="fp32", speed="exact")


@pytest.fixture
def variants(lenient):
    """The set of texts among many variants."""

    def rewrite(text, writer=lenient, **options):
        return {result.text for result in writer.rewrite([text] * 24, variant=range(24), rate=1, **options)}

    return rewrite


@pytest.fixture
def paraphrase_file(lenient, tmp_path):
    """Writes a file, runs `synthesize` on it with the default goal, and gives the output's text and the summary."""

    def run(name, content, writer=lenient, **options):
        (tmp_path / name).write_text(content)
        summary = maskwright.synthesize(tmp_path / name, tmp_path / f"out-{name}", writer=writer, force=True, **options)
        return (tmp_path / f"out-{name}").read_text(), summary

    return run
