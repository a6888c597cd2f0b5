"""The stages, and what a goal must provide."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

import maskwright
from maskwright import Edit, Span
from maskwright.config.model import ModelSettings
from maskwright.config.option import option
from maskwright.model.resources import Resources
from maskwright.rewrite.analysis import Analyser
from maskwright.rewrite.document import Document, Original, Region
from maskwright.rewrite.goal import Goal
from maskwright.rewrite.goals import GOALS
from maskwright.rewrite.pipeline import Context, Pipeline, Round, Stages
from tests.files import TEXTS, jsonl, read_jsonl


@pytest.fixture
def add_goal(monkeypatch):
    """Adds the goal `custom`, whose rounds come from a function of the goal and the context."""

    def add(make_rounds, attempts=1):
        @dataclass(frozen=True)
        class Custom(Goal):
            name = "custom"
            word: str = option("new", "The word to write.")

            def stages(self, context):
                return Stages(make_rounds(self, context), [{}] * attempts)

        monkeypatch.setitem(GOALS, "custom", Custom)

    return add


@pytest.fixture
def rewrite_with(writer, add_goal):
    def rewrite(make_rounds, text, **options):
        add_goal(lambda goal, context: make_rounds(context))
        return writer.rewrite(text, goal="custom", **options)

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
        seen.append((document.text, {span.label for span in document.analysis.protected}))
        return [Region(*document.analysis.words[-1][:2])]

    def rounds(context):
        first = Round(plan=[lambda document: [Region(4, 7)]], infill=[offer("ancient")])
        return [first, Round(analyse=Analyser(context), plan=[last_word], infill=[offer("bridge")])]

    result = rewrite_with(rounds, "The old mill", protect="the")
    assert seen == [("The ancient mill", {"edited", "protect"})]
    assert result.edits == (Edit(4, 7, "old", "ancient"), Edit(8, 12, "mill", "bridge"))


def test_planning_needs_only_the_tokenizer_and_gives_the_masks_of_rewrite(writer, monkeypatch):
    expected = [(edit.start, edit.end) for edit in writer.rewrite(TEXTS[0], goal="free", rate=0.5, novelty=1).edits]
    monkeypatch.setattr("maskwright.model.resources.load_model", lambda settings: pytest.fail("the model was loaded"))
    goal = GOALS["free"](rate=0.5)
    context = Context(Resources(ModelSettings(writer.model), tokenizer_only=True), goal, goal.corpus_index())
    regions = Pipeline(context, goal.stages(context)).plan(Document(Original(TEXTS[0]), 0))
    assert [region[:2] for region in regions] == expected
    assert len(expected) == 4


def test_one_class_gives_a_goal_its_option_its_retries_and_its_meta_entry(writer, add_goal, synth):
    def plan_on_the_third_attempt(document):
        return [Region(4, 7)] if document.attempt == 2 else [Region(0, 3)]

    def rounds(goal, context):
        return [Round(plan=[plan_on_the_third_attempt], infill=[offer(goal.word)])]

    add_goal(rounds, attempts=3)
    assert writer.rewrite("The old mill", goal="custom", word="The").text == "The The mill"
    output = synth("in.jsonl", jsonl([{"text": "The old mill"}]), goal="custom", word="The")
    assert read_jsonl(output) == [{"text": "The The mill"}]
    assert '"word": "The"' in output.with_suffix(".jsonl.meta.json").read_text()
    with pytest.raises(maskwright.OptionError, match="word is only for goal 'custom', not 'paraphrase'"):
        writer.rewrite("The old mill", word="The")


@pytest.mark.parametrize("options", [{"goal": "free", "novelty": 0.1, "rate": 0.1}, {"goal": "share", "rate": 0}])
def test_strings_and_files_give_the_same_texts(writer, synth, tmp_path, options):
    texts = [*TEXTS, "Mr. Zwolak came on 3 May 2019.", "the mill"]
    if options["goal"] == "share":
        (tmp_path / "key").write_text("a secret of some length")
        options = options | {"key_file": tmp_path / "key"}
    written = [row["text"] for row in read_jsonl(synth("in.jsonl", jsonl({"text": text} for text in texts), **options))]
    assert written == [result.text for result in writer.rewrite(texts, **options)] != texts


def test_the_goals_are_declared_without_torch():
    program = "import sys, maskwright.rewrite.goals, maskwright.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
