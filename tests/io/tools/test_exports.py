"""A tool's export needs no flag, and comes back true to the new text."""

import json
import re

import pytest
from ruamel.yaml import YAML

from maskwright import InputError, OptionError, OutputError
from maskwright.config.corpus import CorpusSettings
from maskwright.config.training import TaskColumns
from maskwright.io.records import read_records
from maskwright.train.tasks.reading import read_task
from tests.files import jsonl, read_jsonl
from tests.io import exports
from tests.io.exports import ANN, CHANGE_ALL, FILES, MENTIONS, OTHER, TEXT

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
SWAP = {"replace": ["PER", "LOC"], **CHANGE_ALL}


def parsed(name, content):
    if name.endswith(".jsonl"):
        return list(map(json.loads, content.splitlines()))
    return json.loads(content) if name.endswith(".json") else content


@pytest.mark.parametrize("name", FILES)
def test_with_no_change_a_file_comes_back_as_it_was(synth, name):
    assert parsed(name, synth(name, FILES[name], rate=0).read_text()) == parsed(name, FILES[name])


@pytest.mark.parametrize("name", FILES)
def test_a_file_saved_on_windows_gives_the_same(synth, name):
    clean = synth(name, FILES[name], **CHANGE_ALL).read_text()
    assert parsed(name, clean) != parsed(name, FILES[name])
    assert synth(name, FILES[name].replace("\n", "\r\n").encode("utf-16"), **CHANGE_ALL).read_text() == clean


@pytest.mark.parametrize("name", ["studio.json", "prodigy.jsonl", "pairs.json", "nlu.yml"])
def test_a_tagger_reads_the_labelled_spans_and_no_others(tmp_path, name):
    (path := tmp_path / name).write_text(FILES[name])
    rows = [entry.row for entry in read_task(str(path), CorpusSettings(), "tag", TaskColumns(), None).rows]
    assert [[(row.texts[0][a:b], label) for a, b, label in row.label] for row in rows if row.label] == [
        *MENTIONS.values()
    ]


@pytest.mark.parametrize(
    ("name", "kind", "labels"),
    [
        ("studio.json", "classify", [("visit",), ("post",)]),
        ("intents.train", "classify", [("lost-card",), ("top-up",)]),
        ("nlu.yml", "classify", [("visit",), ("visit",), ("post",)]),
        ("squad.json", "span", [((31, "Maria Silva"),), (), ((28, "Ida"),), ()]),
    ],
)
def test_train_task_reads_classes_and_answers(tmp_path, name, kind, labels):
    (path := tmp_path / name).write_text(FILES[name])
    assert [
        entry.row.label for entry in read_task(str(path), CorpusSettings(), kind, TaskColumns(), None).rows
    ] == labels


def test_rows_that_were_not_accepted_are_rewritten_and_not_learnt_from(synth, tmp_path):
    content = jsonl([exports.prodigy(answer="reject"), exports.prodigy(OTHER)])
    assert [row["answer"] for row in read_jsonl(synth("in.jsonl", content))] == ["reject", "accept"]
    (tmp_path / "in.json").write_text(
        json.dumps([exports.label_studio() | {"annotations": []}, exports.label_studio(OTHER)])
    )
    for name in ("in.jsonl", "in.json"):
        rows = read_task(str(tmp_path / name), CorpusSettings(), "tag", TaskColumns(), None).rows
        assert [entry.row.texts for entry in rows] == [(OTHER,)]


@pytest.mark.parametrize("options", [CHANGE_ALL, SWAP, {"text_column": "data.body", "spans_column": "annotations"}])
def test_label_studio(synth, options):
    tasks = json.loads(synth("in.json", FILES["studio.json"], n=2, **options).read_text())
    for task in tasks:
        results = [own for name in ("annotations", "predictions") for own in task[name][0]["result"]]
        values = [own["value"] for own in results if own["type"] == "labels"]
        assert task["data"]["body"] not in MENTIONS
        assert [task["data"]["body"][v["start"] : v["end"]] for v in values] == [v["text"] for v in values]
        assert (len(values), len(results), list(task)) == (3, 5, list(exports.label_studio()))
    assert "no longer unique: 'id'" in synth.summary.notes[0]


def test_label_studio_moves_only_the_spans_of_the_text_that_changes(synth):
    task = exports.label_studio()
    other = {"to_name": "source", "type": "labels", "value": {"start": 0, "end": 4, "text": "mail", "labels": ["X"]}}
    task["annotations"][0]["result"].append(other)
    (new,) = json.loads(synth("in.json", json.dumps([task]), **CHANGE_ALL).read_text())
    assert (new["annotations"][0]["result"][-1], new["data"]["source"]) == (other, "mail")


def test_a_nested_file_can_be_written_flat(synth):
    first, _ = read_jsonl(synth("in.json", FILES["studio.json"], "out.jsonl", columns="id,text,label", rate=0))
    assert first == {"id": 1, "text": TEXT, "label": "visit"}


@pytest.mark.parametrize("name", ["studio.json", "prodigy.jsonl", "pairs.jsonl", "nlu.yml"])
def test_a_redacted_name_is_nowhere_in_the_output(synth, name):
    assert not re.search("Maria|Silva", synth(name, FILES[name], redact="PER").read_text())


def test_a_redacted_name_in_a_task_s_other_data_gets_the_text_s_surrogate(synth):
    task = exports.label_studio()
    task["data"]["source"] = "mail from Maria Silva"
    (made,) = json.loads(synth("in.json", json.dumps([task]), redact="PER", surrogates="label").read_text())
    assert made["data"]["source"] == "mail from [PERSON_1]"
    assert not re.search("Maria|Silva", json.dumps(made))


def test_a_redacted_name_in_rasa_s_synonyms_is_refused(synth):
    with pytest.raises(OptionError, match="text that is redacted"):
        synth("in.yml", exports.RASA.replace("Kristiania", "Maria Silva"), redact="PER")


@pytest.mark.parametrize("options", [CHANGE_ALL, SWAP, {"spans_column": ["spans", "tokens"]}])
def test_prodigy(synth, options):
    tasks = read_jsonl(synth("in.jsonl", FILES["prodigy.jsonl"], n=3, include_original=True, **options))
    for task in tasks:
        text, tokens, (relation,) = task["text"], task["tokens"], task["relations"]
        assert "".join(token["text"] + " " * token["ws"] for token in tokens) == text
        assert [(i, text[t["start"] : t["end"]]) for i, t in enumerate(tokens)] == [
            (t["id"], t["text"]) for t in tokens
        ]
        for span in task["spans"]:
            assert (tokens[span["token_start"]]["start"], tokens[span["token_end"]]["end"]) == (
                span["start"],
                span["end"],
            )
        assert [relation["head_span"], relation["child_span"]] == task["spans"]
        assert [relation["head"], relation["child"]] == [span["token_end"] for span in task["spans"]]
    assert len({task["_input_hash"] for task in tasks}) == len({task["_task_hash"] for task in tasks}) == 8
    assert (len({len(task["tokens"]) for task in tasks}) > 2) == ("replace" in options)


def test_rasa_s_other_parts_are_searched_although_its_first_example_is_skipped(synth):
    content = exports.RASA.replace("Kristiania", "Maria Silva").replace(
        "    - the young", "    no dash\n    - the young"
    )
    with pytest.raises(OptionError, match="text that is redacted"):
        synth("in.yml", content, redact="PER", skip_bad=True)


def test_in_one_of_several_texts_a_span_is_redacted_for_its_second_label(synth):
    marks = [{"start": 31, "end": 42, "labels": ["GUEST", "PER"]}]
    parts = [{"body": OTHER, "marks": [{"start": 28, "end": 31, "labels": ["PER"]}]}, {"body": TEXT, "marks": marks}]
    options = {"text_column": "parts[].body", "spans_column": "parts[].marks", "redact": "PER"}
    assert not re.search("Maria|Silva", synth("in.jsonl", jsonl([{"parts": parts}]), **options).read_text())


def test_a_prodigy_relation_may_have_only_its_tokens(synth):
    task = exports.prodigy() | {"relations": [{"head": 3, "child": 2, "label": "amod"}]}
    assert read_jsonl(synth("in.jsonl", jsonl([task])))[0]["relations"] == task["relations"]


def test_squad_keeps_its_answers_and_its_ids_unique(synth):
    written = json.loads(synth("in.json", FILES["squad.json"], n=2, **CHANGE_ALL).read_text())
    assert [(article["title"], len(article["paragraphs"])) for article in written["data"]] == [
        ("Visits", 2),
        ("Post", 2),
    ]
    paragraphs = [paragraph for article in written["data"] for paragraph in article["paragraphs"]]
    assert len({question["id"] for paragraph in paragraphs for question in paragraph["qas"]}) == 8
    for paragraph in paragraphs:
        assert paragraph["context"] not in MENTIONS
        for answer in paragraph["qas"][0]["answers"] + paragraph["qas"][1]["plausible_answers"]:
            assert paragraph["context"][answer["answer_start"] :].startswith(answer["text"])


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ((), [1, 3]),
        ("messages[].content", [0, 1, 2, 3]),
        ("messages[role=assistant].content", [2]),
        ("messages[0].content", [0]),
    ],
)
@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
def test_in_a_chat_only_the_turns_that_are_named_change(synth, path, changed, extension):
    synth("in.jsonl", jsonl([exports.chat()]), f"chat.{extension}", rate=0)
    synth(f"chat.{extension}", None, f"new.{extension}", text_column=path, **CHANGE_ALL)
    (new,) = read_jsonl(synth(f"new.{extension}", None, "out.jsonl", rate=0))
    pairs = zip(new["messages"], exports.chat()["messages"], strict=True)
    assert [index for index, (now, was) in enumerate(pairs) if now != was] == changed


def test_a_chat_may_have_parts_and_turns_without_text(synth):
    parts = [{"type": "image_url", "image_url": {"url": "a.png"}}, {"type": "text", "text": TEXT}]
    turns = [
        {"role": "User ", "content": parts},
        {"role": "assistant", "tool_calls": []},
        {"role": "tool", "content": None},
    ]
    (new,) = read_jsonl(synth("in.jsonl", jsonl([{"messages": turns}])))
    assert new["messages"][0]["content"][1].pop("text") != parts[1].pop("text")
    assert new["messages"] == turns


@pytest.mark.parametrize("name", ["in.txt", "in.train"])
def test_fasttext_keeps_its_labels(synth, name):
    lines = synth(name, exports.FASTTEXT + "__label__a the __label__b mill\n", "out.txt", **CHANGE_ALL).read_text()
    assert re.fullmatch(r"__label__lost-card [^_]+\n[^_]+\t__label__top-up\n__label__a __label__b [^_]+\n", lines)
    assert TEXT not in lines


def test_rasa(synth):
    written = synth("nlu.yml", exports.RASA, n=2, replace="LOC", **CHANGE_ALL).read_text()
    visit, synonym, post = YAML(typ="safe").load(written)["nlu"]
    assert "# what people write" in written
    assert (synonym["examples"], [own["metadata"] for own in post["examples"]]) == (
        "- Kristiania\n",
        [{"mood": "calm"}] * 2,
    )
    assert (visit["examples"].count("\n"), visit["examples"].count("[Maria Silva](PER)")) == (4, 2)
    assert '[San Luis Obispo]{"entity": "LOC"}\n' in visit["examples"]


@pytest.fixture
def brat(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name, content in {"a.txt": TEXT, "a.ann": ANN, "annotation.conf": "[entities]\nPER\n"}.items():
        (folder / name).write_text(content)
    return folder


@pytest.mark.parametrize(
    ("source", "output", "name"),
    [("notes", "copy", "copy/a"), ("notes/a.txt", "b.txt", "b"), ("notes/a.ann", "c/", "c/a")],
)
def test_brat(synth, brat, tmp_path, source, output, name):
    (tmp_path / output).mkdir() if output.endswith("/") else None
    synth(source, None, output, **CHANGE_ALL)
    text, written = ((tmp_path / f"{name}.{suffix}").read_text() for suffix in ("txt", "ann"))
    assert written != ANN
    assert re.sub(r"\d+ \d+", "", written) == re.sub(r"\d+ \d+", "", ANN)
    assert [text[int(a) : int(b)] for a, b in re.findall(r"(\d+) (\d+)", written)] == ["Maria Silva", "old", "Oslo"]
    assert (tmp_path / "copy" / "annotation.conf").exists() == (source == "notes")


def test_brat_refuses_wrong_offsets_and_never_overwrites_its_input(synth, brat):
    with pytest.raises(OutputError, match="overwrite"):
        synth("notes/a.ann", None, "notes/a.txt")
    with pytest.raises(OptionError, match="name a folder"):
        synth("notes/a.txt", None, "b.txt", n=2)
    (brat / "a.ann").write_text(ANN.lower())
    with pytest.raises(InputError, match="A mention is an id"):
        synth("notes", None, "copy")
    (brat / "a.ann").write_text(ANN.replace("31 42", "30 41"))
    with pytest.raises(InputError, match=r"file a\.txt: line 1 of its \.ann file: The offsets hold ' Maria Silv'"):
        synth("notes", None, "copy")


def test_a_report_reads_the_spans(tmp_path):
    (path := tmp_path / "in.json").write_text(FILES["studio.json"])
    rows = read_records(str(path), CorpusSettings(label_column="label")).rows
    assert [(row.text, len(row.spans), row.label) for row in rows] == [(TEXT, 2, ("visit",)), (OTHER, 2, ("post",))]
