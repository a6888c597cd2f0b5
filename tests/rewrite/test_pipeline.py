"""The stages, and what a goal must provide."""

import sys
import types

import pytest

from maskwright import Edit, Span
from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import RewriteSettings
from maskwright.model.resources import Resources
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.detect import Detector
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Goal, Pipeline, Round
from tests.files import TEXTS


@pytest.fixture
def rewrite_with(writer, monkeypatch):
    """Rewrites a text with `free` replaced by a goal of the given rounds."""

    def rewrite(make_rounds, text, **options):
        goal = types.SimpleNamespace(build=lambda context: Goal(make_rounds(context), [{}]))
        monkeypatch.setitem(sys.modules, "maskwright.rewrite.goals.free", goal)
        return writer.rewrite(text, goal="free", **options)

    return rewrite


def offer(*words):
    def infill(documents, decoder):
        for document in documents:
            for (start, end, *_), candidates in document.candidates.items():
                candidates += [[Edit(start, end, document.text[start:end], word)] for word in words]

    return infill


def refuse(*words):
    def verify(documents):
        for document in documents:
            while regions := [region for region, edit in document.proposals() if edit.new in words]:
                document.reject(regions[0])

    return verify


@pytest.mark.parametrize(
    ("refused", "text", "old"),
    [((), "The new mill", ["old"]), (("new",), "The ancient mill", ["old"]), (("new", "ancient"), "The old mill", [])],
)
def test_a_region_gets_its_best_accepted_candidate_or_else_stays(rewrite_with, refused, text, old):
    plan = [lambda document: [Region(4, 7)]]
    rounds = [Round(plan=plan, infill=[offer("new", "ancient")], verify=[refuse(*refused)])]
    result = rewrite_with(lambda context: rounds, "The old mill", spans=[(8, 12, "PLACE")])
    assert (result.text, [edit.old for edit in result.edits]) == (text, old)
    assert result.spans == (Span(len(text) - 4, len(text), "PLACE"),)


def test_a_later_round_sees_the_earlier_one_s_text_and_edits_point_into_the_original(rewrite_with):
    seen = []

    def last_word(document):
        seen.append((document.text, {span.label for span in document.detection.protected}))
        return [Region(*document.detection.words[-1][:2])]

    def rounds(context):
        first = Round(plan=[lambda document: [Region(4, 7)]], infill=[offer("ancient")])
        return [first, Round(detect=Detector(context), plan=[last_word], infill=[offer("bridge")])]

    result = rewrite_with(rounds, "The old mill", protect="the")
    assert seen == [("The ancient mill", {"edited", "protect"})]
    assert result.edits == (Edit(4, 7, "old", "ancient"), Edit(8, 12, "mill", "bridge"))


def test_planning_needs_only_the_tokenizer_and_gives_the_masks_of_rewrite(writer, monkeypatch):
    expected = [(edit.start, edit.end) for edit in writer.rewrite(TEXTS[0], rate=0.5, novelty=1).edits]
    monkeypatch.setattr("maskwright.model.resources.load_model", lambda settings: pytest.fail("the model was loaded"))
    settings = RewriteSettings(goal="free", rate=0.5)
    pipeline = Pipeline(Resources(ModelSettings(writer.model), tokenizer_only=True), settings, CorpusIndex(settings))
    regions = pipeline.plan(Document(pipeline.index.originals([(TEXTS[0], ())])[0], 0))
    assert [region[:2] for region in regions] == expected
    assert len(expected) == 4
