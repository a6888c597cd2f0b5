"""`deidentify` and `detect`, on strings and on files."""

import json
import subprocess
import sys

import pytest

import maskwright
from maskwright import Span
from maskwright.cli import main
from maskwright.config.model import ModelSettings
from maskwright.deidentification.find import loading, recognizers
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.io.formats.jsonfiles import JsonReader
from maskwright.jobs import deidentify as job
from maskwright.jobs.journal import Journal
from maskwright.text.articles import article_for
from maskwright.text.splice import apply_edits
from maskwright.text.titles import SURE_TITLES
from tests.files import jsonl, read_jsonl
from tests.io import exports

TEXTS = [
    "The zwolaks bought a couch.",
    "Mr. Zwolak was seen on 14 March 2019, and wrote from zwolak@mail.org.",
    "Nothing here names anyone.",
]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command on the rows, with a key file beside them, and gives its status and its messages."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_text("a secret of some length")

    def run(line, rows=None):
        (tmp_path / "in.jsonl").write_text(jsonl(rows or [{"text": text} for text in TEXTS]))
        capfd.readouterr()
        return main(line.split()), capfd.readouterr().err

    return run


def test_only_the_identifiers_change():
    results = maskwright.deidentify(TEXTS, surrogates="label", spans=[[(21, 26, "thing")], None, None])
    assert [result.text for result in results] == [
        "The [PERSON_1]s bought a couch.",
        "Mr. [PERSON_1] was seen on [DATE_TIME_1], and wrote from [EMAIL_ADDRESS_1].",
        TEXTS[2],
    ]
    assert [apply_edits(text, result.edits) for text, result in zip(TEXTS, results, strict=True)] == [
        result.text for result in results
    ]
    assert results[0].spans == (Span(25, 30, "thing"),)
    assert maskwright.deidentify([]) == []


def test_an_article_agrees_with_its_surrogate():
    pairs = {
        tuple(result.text.split()[2:4])
        for result in maskwright.deidentify([f"I saw a Polish man {n}" for n in range(30)])
    }
    assert {article for article, _ in pairs} == {"a", "an"}
    assert all(article == article_for(word) for article, word in pairs)


def test_a_text_without_reviewed_identifiers_is_read_by_the_detector():
    texts = ["the teacher met Mr. Zwolak", "Mr. Okafor came", "Mr. Brandt came"]
    results = maskwright.deidentify(texts, identifiers=[[(4, 11, "job")], None, []], surrogates="label")
    assert [result.text for result in results] == ["the [JOB_1] met Mr. Zwolak", "Mr. [PERSON_1] came", texts[2]]


def test_share_detects_in_a_text_without_reviewed_identifiers(writer):
    texts, reviewed = ["Ida Brandt called.", "Tomas Okafor (415-555-2671) was seen."], [[[0, 10, "PERSON"]], None]
    results = writer.rewrite(texts, goal="share", rate=0, identifiers=reviewed, surrogates="label")
    assert [result.text for result in results] == ["[PERSON_1] called.", "[PERSON_1] ([PHONE_NUMBER_1]) was seen."]


def test_a_null_text_passes_as_an_empty_one():
    texts = [None, float("nan"), ""]
    assert [result.text for result in maskwright.deidentify(texts)] == ["", "", ""]
    assert maskwright.detect(texts) == [(), (), ()]
    assert (maskwright.deidentify(None).text, maskwright.detect(None)) == ("", ())


def test_a_finding_is_a_span_that_names_its_recognizer():
    first, second, none = maskwright.detect(TEXTS)
    assert [finding.recognizer for finding in (*first, *second)] == ["linked_form", "name_cue", "date", "email"]
    assert (second[0], none) == (Span(4, 10, "PERSON"), ())
    assert {Span(4, 10, "PERSON")} <= set(second)


def test_no_two_recognizers_share_a_name():
    names = [each.name for each in (*recognizers._BEFORE_DATES, *recognizers._AFTER_DATES)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("title", sorted(SURE_TITLES))
def test_a_common_word_after_any_sure_title_is_a_name_in_every_row(title):
    texts = ["Hope Baker came.", f"ask {title} baker"]
    assert [span.label for span in maskwright.detect(texts)[1]] == ["PERSON"]


@pytest.mark.parametrize("option", ["rate", "goal", "checker", "max_run", "seed", "model"])
def test_an_option_for_rewriting_is_refused(option, run):
    with pytest.raises(maskwright.OptionError, match=f"Unknown option '{option}'"):
        maskwright.deidentify("text", **{option: 1})
    assert run(f"deidentify in.jsonl -o out.jsonl --{option.replace('_', '-')} 1")[0] == 2


def test_the_command_python_and_share_write_the_same_surrogates(run, writer, tmp_path):
    status, message = run("deidentify in.jsonl -o out.jsonl --key-file key")
    written = [row["text"] for row in read_jsonl(tmp_path / "out.jsonl")]
    assert (status, "Hid 4 identifiers" in message, "unchanged" in message) == (0, True, False)
    assert written == [result.text for result in maskwright.deidentify(TEXTS, key_file="key")]
    assert written == [result.text for result in writer.rewrite(TEXTS, goal="share", rate=0, key_file="key")]
    meta = json.loads((tmp_path / "out.jsonl.meta.json").read_text())
    assert (meta["command"], {"goal", "model", "rate", "seed"} & set(meta["settings"])) == ("deidentify", set())


def test_no_writing_model_is_loaded_and_without_a_tagger_no_torch(run, monkeypatch):
    monkeypatch.setattr("maskwright.model.resources.load_model", lambda settings: pytest.fail("it was loaded"))
    assert [run(f"{name} in.jsonl -o {name}.jsonl")[0] for name in ("deidentify", "detect")] == [0, 0]
    program = "import sys, maskwright; maskwright.deidentify('a@b.org', detector='none'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not [name for name in modules if name.startswith(("transformers", "maskwright.rewrite", "maskwright.model"))]


@pytest.mark.parametrize("name", ["deidentify --subject-column who", "detect", "synth --goal share --rate 0"])
def test_the_input_is_read_twice(run, name, monkeypatch, folder_of):
    reads, rows = [], JsonReader.rows

    def counted(reader):
        for row in rows(reader):
            reads.extend([reader] * (row.place == "line 150"))  # the first rows are also sampled, for their columns
            yield row

    monkeypatch.setattr(JsonReader, "rows", counted)
    monkeypatch.setattr("maskwright.io.permissions._MEMORY_BYTES", 1000)
    model = f"--model {folder_of('roberta')}" * name.startswith("synth")
    many = [{"who": number % 7, "text": TEXTS[number % 3]} for number in range(150)]
    assert run(f"{name} in.jsonl -o out.jsonl {model}", many)[0] == 0
    assert len(reads) == 2


def test_a_name_from_the_last_row_is_replaced_in_another_column_of_the_first(run, tmp_path):
    rows = [{"text": "Nothing.", "tag": "zwolak"}, *[{"text": "Nothing.", "tag": "a"}] * 300, {"text": TEXTS[1]}]
    assert run("deidentify in.jsonl -o out.jsonl --surrogates label", rows)[0] == 0
    assert read_jsonl(tmp_path / "out.jsonl")[0]["tag"] == "[PERSON_1]"


def test_a_row_that_keeps_an_identifier_is_withheld(run, monkeypatch, tmp_path):
    monkeypatch.setattr(Replacer, "edits", lambda *_: [[]])
    assert (
        "Withheld, as something hidden was still there after every attempt: 2 rows"
        in run("deidentify in.jsonl -o out.jsonl")[1]
    )
    assert read_jsonl(tmp_path / "out.jsonl") == [{"text": TEXTS[2]}]
    with pytest.warns(maskwright.MaskwrightWarning, match="Text 0 is withheld"):
        assert maskwright.deidentify(TEXTS[1]).text == ""


def test_a_stopped_run_resumes_with_its_key_and_not_as_another_command(run, monkeypatch, tmp_path):
    rows, line, save = [{"who": "a", "text": TEXTS[1]}] * 3, "in.jsonl -o out.jsonl", Journal.save_rows
    monkeypatch.setattr(job, "_CHUNK_CHARACTERS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(
            Journal, "save_rows", lambda self, rows: save(self, rows) or self.path.suffix == ".found" or 1 / 0
        )
        assert run(f"deidentify {line} --subject-column who", rows)[0] == 1
    assert "it was a run of deidentify" in run(f"detect {line}", rows)[1]
    assert "Resumed after 1 row" in run(f"deidentify {line} --subject-column who", rows)[1]
    first, *others = read_jsonl(tmp_path / "out.jsonl")
    assert others == [first, first] != rows[1:]


def test_a_name_in_the_lemma_of_another_token_is_refused(run):
    row = exports.prodigy()
    row["tokens"][2]["lemma"] = "Maria Silva"
    assert "Column 'tokens' at line 1" in run("deidentify in.jsonl -o out.jsonl", [row])[1]


def test_an_error_in_python_quotes_no_text():
    for call in ({"texts": {"Zwolak": 1}}, {"texts": "Zwolak", "spans": [{"start": 0, "end": 2, "text": "Zwolak"}]}):
        with pytest.raises(maskwright.InputError, match="not shown") as caught:
            maskwright.deidentify(**call)
        assert "Zw" not in str(caught.value)


def test_a_reviewed_span_without_a_label_is_misc():
    assert (
        maskwright.deidentify("Zwolak came", identifiers=[{"start": 0, "end": 6}], surrogates="label").text
        == "[MISC_1] came"
    )


def test_detect_writes_json_lines_for_plain_text_on_a_pipe(tmp_path, capfd):
    (tmp_path / "in.txt").write_text("Mr. Zwolak came\n")
    assert main(["detect", str(tmp_path / "in.txt"), "-o", "-"]) == 0
    assert json.loads(capfd.readouterr().out)["identifiers"][0]["text"] == "Zwolak"


def test_a_resumed_run_holds_the_detector_to_its_own_precision(monkeypatch):
    loaded = []
    monkeypatch.setattr(loading, "_load", lambda name, device, trust, precision, version: loaded.append(precision))
    for entry in ({"precision": "fp32", "detector": {"precision": "int8"}}, {"name": "tagger", "precision": "int8"}):
        loading._tagger("tagger", ModelSettings(device="cpu").pinned_by(entry))
    assert loaded == ["int8", "int8"]
