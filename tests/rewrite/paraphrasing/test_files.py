"""`synth` with the goal `paraphrase`: which calls get it, its variants, tokens and tags, and resuming."""

import json
from itertools import combinations
from pathlib import Path

import pytest

import maskwright
from maskwright import OptionError, OutputError
from maskwright.jobs import synth as running
from maskwright.jobs.summary import describe_summary
from maskwright.rewrite.paraphrasing.reading import ModelReader
from tests.files import jsonl
from tests.jobs.test_resume import assert_resumes_part_way, kill

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
LONG = "The doctor made a mistake, and the lawyer bought a gift, a couch and a beverage."


def test_an_option_that_asks_for_nothing_goes_with_any_goal(lenient):
    assert lenient.rewrite("the couch", goal=None, guide=False, novelty=None, relabel=False).text == "the sofa"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({name: value}, f'{name} is only for goal .free.*goal="free"')
            for name, value in {
                "temperature": 0,
                "top_p": 0.9,
                "unit": "token",
                "guide": True,
                "exemplar": "Hi",
            }.items()
        ),
        ({"goal": "share", "novelty": 0}, "novelty is only for goal 'free', not 'share'"),
        ({"goal": "free", "phrases": True}, "phrases is only for goal 'paraphrase' or 'share' or 'train', not 'free'"),
        ({"teacher": "auto"}, "teacher is only for goal 'train'"),
        ({"temprature": 1}, "Did you mean 'temperature'"),
    ],
)
def test_an_option_of_the_other_goal_is_refused(lenient, options, message):
    with pytest.raises(OptionError, match=message):
        lenient.rewrite("the couch", **options)


def test_the_command_s_default_is_paraphrase(command, lenient_folder, tmp_path):
    (tmp_path / "in.txt").write_text("the couch\n")
    assert command("synth", "in.txt", "-o", "-", "--model", lenient_folder)[:2] == (0, "the sofa\n")


def test_variants_differ_in_much_of_what_they_change(paraphrase_file):
    output, summary = paraphrase_file("in.jsonl", jsonl([{"text": LONG}]), n=3, edits=True)
    edits = [{edit["start"]: edit["new"] for edit in json.loads(line)["edits"]} for line in output.splitlines()]
    assert (summary.short, summary.unchanged) == (0, 0)
    for first, second in combinations(edits, 2):
        places = first.keys() | second.keys()
        assert sum(first.get(place) != second.get(place) for place in places) >= 0.4 * len(places)


def test_short_rows_and_missing_values_are_copied_and_counted(paraphrase_file):
    output, summary = paraphrase_file("in.csv", "text,y\nthe couch,1\nNULL,0\nN/A,0\nOslo,1\n", n=2)
    assert output == "text,y\nthe sofa,1\nthe couch,1\n" + "NULL,0\n" * 2 + "N/A,0\n" * 2 + "Oslo,1\n" * 2
    assert (summary.short, summary.empty, summary.unchanged) == (2, 2, 7)
    assert "Had fewer different variants than were asked for: 2 rows of the input." in describe_summary(summary, "-")


def test_a_missing_value_stays_under_free_too(paraphrase_file):
    assert paraphrase_file("in.csv", "text,y\nNULL,0\n", goal="free", novelty=1, rate=1)[0] == "text,y\nNULL,0\n"


@pytest.fixture
def run(lenient, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "_CHUNK_CHARACTERS", 500)
    Path("in.jsonl").write_text(jsonl({"text": f"{LONG} {number}"} for number in range(12)))
    return lambda output, **options: maskwright.synthesize("in.jsonl", output, writer=lenient, n=2, **options)


def test_a_killed_run_resumes_to_the_same_bytes(run):
    kill(lambda: run("out.jsonl"))
    with pytest.raises(OutputError, match="goal was 'paraphrase' and is now 'free'"):
        run("out.jsonl", goal="free")
    assert run("out.jsonl").resumed == 4
    run("whole.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_one_long_text_resumes_part_way(run, monkeypatch):
    assert_resumes_part_way(run, " ".join([LONG] * 120), ModelReader, "_read_batch", 3, monkeypatch)


def test_a_discarded_run_of_free_leaves_no_trace(run):
    kill(lambda: run("out.jsonl", goal="free"))
    assert run("out.jsonl", seed=1, force=True).resumed == 0
    assert json.loads(Path("out.jsonl.meta.json").read_text())["settings"]["goal"] == "paraphrase"
