"""Prepared models, against a first load through transformers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.config import revisions
from maskwright.model import backbones, entailment, hardware, precision, prepared
from maskwright.model.entailment import EntailmentModel
from maskwright.model.loading import load_tokenizer
from maskwright.model.tokenizer import BareTokenizer
from maskwright.model.vocabulary import Vocabulary
from scripts import ship_adapter
from tests import tiny
from tests.files import TEXTS, jsonl
from tests.model.reference import logits, needs_int8
from tests.train.test_generators import toy_rows

NAME, FIRST, SECOND = "tiny/model", "a" * 40, "b" * 40
KNOWN = [family for family in tiny.FAMILIES if family != "electra"]


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes a folder the latest commit of a repository, in an offline cache of the hub."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv(prepared.OFF_SWITCH, raising=False)
    monkeypatch.setattr(backbones, "_INT8_WIDTH", 1)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 100)

    def add_commit(folder, commit=FIRST, name=NAME):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(folder, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs/main").write_text(commit)

    return add_commit


def files(tmp_path):
    return sorted(tmp_path.glob("maskwright/models/*.safetensors"))


def load(name=NAME, **options):
    return maskwright.load(name, device="cpu", **options)


def is_prepared(writer):
    return isinstance(writer._loaded().vocabulary._tokenizer, BareTokenizer)


@pytest.mark.parametrize(
    ("family", "wanted"),
    [*(pytest.param(family, "int8", marks=needs_int8) for family in KNOWN), ("roberta", "bf16"), ("bert", "fp32")],
)
def test_a_second_load_gives_the_same_logits_and_text(publish, folder_of, monkeypatch, family, wanted):
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: True)
    publish(folder_of(family))
    first, second = (load(precision=wanted, speed="balanced") for _ in range(2))
    assert (is_prepared(first), is_prepared(second), second.precision) == (False, True, wanted)
    assert torch.equal(logits(first._loaded().backbone), logits(second._loaded().backbone))
    assert first.rewrite(TEXTS, goal="free", guide=True) == second.rewrite(TEXTS, goal="free", guide=True)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_the_bare_tokenizer_reads_any_text_as_transformers_does(folder_of, family):
    stock = load_tokenizer(folder_of(family))
    bare = BareTokenizer.of(load_tokenizer(folder_of(family)))
    both = [Vocabulary(tokenizer, len(stock)) for tokenizer in (stock, bare)]

    @given(st.lists(st.sampled_from([*TEXTS, "<mask>", "[SEP]", " ", "\ud800"]) | st.text(max_size=5)).map("".join))
    def check(text):
        read = [
            (v.encode_all([text, "a"]), v.offsets(text, ""), v.word_numbers(text, ""), v.continued(v.encode(text)))
            for v in both
        ]
        assert read[0] == read[1]

    check()


@needs_int8
@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_prepared_checker_gives_the_same_probabilities(publish, tmp_path, monkeypatch, family):
    publish(tiny.save_entailment(tmp_path / "checker", family, bias=0))
    monkeypatch.setattr(entailment, "_MAX_ROUNDING", 1)
    pairs = [(TEXTS[0], "</s> [SEP]"), (TEXTS[1] * 99, TEXTS[2] * 99)]
    expected = EntailmentModel(NAME, "cpu", "int8", use_prepared=True).probabilities(pairs)
    monkeypatch.delattr(entailment, "load_classifier")
    assert torch.equal(EntailmentModel(NAME, "cpu", "int8", use_prepared=True).probabilities(pairs), expected)


def test_a_new_commit_replaces_the_file_and_scores_stay_with_the_loaded_one(publish, folder_of, writer, tmp_path):
    publish(folder_of("roberta"))
    load(speed="fast")
    old = load(speed="fast")
    publish(folder_of("bert"), SECOND)
    assert is_prepared(old)
    assert old.score(TEXTS[0]) == writer.score(TEXTS[0])
    assert [is_prepared(load(speed="fast")) for _ in range(2)] == [False, True]
    assert len(files(tmp_path)) == 1
    assert load(speed="fast", revision=FIRST)._loaded().vocabulary.mask_token == "<mask>"


def test_a_damaged_file_or_one_from_another_cpu_is_made_again(publish, folder_of, tmp_path, monkeypatch):
    publish(folder_of("bert"))
    load()
    (path,) = files(tmp_path)
    os.truncate(path, path.stat().st_size - 1)
    assert [is_prepared(load()) for _ in range(2)] == [False, True]
    monkeypatch.setattr(prepared.platform, "machine", lambda: "another")
    assert [is_prepared(load()) for _ in range(2)] == [False, True]


def test_a_changed_weight_fails_the_checksum(publish, folder_of, tmp_path):
    publish(folder_of("bert"))
    load()
    (path,) = files(tmp_path)
    content = bytearray(path.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)
    assert [is_prepared(load()) for _ in range(2)] == [False, True]


def test_the_least_recently_used_files_go_when_the_cap_is_reached(publish, folder_of, tmp_path, monkeypatch):
    for name in "abc":
        publish(folder_of("bert"), name=f"tiny/{name}")
    for age, name in enumerate("ab"):
        load(f"tiny/{name}")
        os.utime(files(tmp_path)[-1], (age, age))
    size = files(tmp_path)[0].stat().st_size / 1e9
    monkeypatch.setenv(prepared.CAP_VARIABLE, f"{2.5 * size:.9f}")
    assert [is_prepared(load(f"tiny/{name}")) for name in "ac"] == [True, False]
    assert (
        sorted(path.name[:7] for path in tmp_path.glob("maskwright/models/tiny*")) == ["tiny--a"] * 2 + ["tiny--c"] * 2
    )
    monkeypatch.setenv(prepared.CAP_VARIABLE, f"{0.5 * size:.9f}")
    assert not any(is_prepared(load("tiny/b")) for _ in range(2))
    monkeypatch.setenv(prepared.CAP_VARIABLE, "4GB")
    with pytest.raises(maskwright.OptionError, match="number of gigabytes"):
        load("tiny/a")


@pytest.fixture
def train_adapter(publish, folder_of, tmp_path):
    publish(folder_of("roberta"))
    (tmp_path / "in.jsonl").write_text(jsonl(toy_rows(3)))
    options = {"model": NAME, "adapter": True, "max_steps": 2, "learning_rate": 0.05, "force": True}
    return lambda **more: maskwright.train_generator(tmp_path / "in.jsonl", tmp_path / "out", **options, **more).folder


@pytest.mark.parametrize("order", ["left-to-right", "any"])
def test_a_merged_adapter_is_prepared_until_it_is_trained_again(train_adapter, publish, folder_of, tmp_path, order):
    folder = train_adapter(order=order)
    publish(folder_of("bert"), SECOND)  # the adapter stays with the commit that it was trained on
    first, second = load(folder), load(folder)
    assert (is_prepared(first), is_prepared(second)) == (False, True)
    assert first.generate(TEXTS) == second.generate(TEXTS)
    assert first.score(TEXTS[0]) == second.score(TEXTS[0])
    assert [path.stat().st_mode & 0o777 for path in files(tmp_path)] == [0o600]
    train_adapter(order=order, revision=FIRST, seed=1)
    assert [is_prepared(load(folder)) for _ in range(2)] == [False, True]


def test_a_shipped_adapter_has_its_card_and_loads_by_name(train_adapter, tmp_path, monkeypatch):
    folder, shipped = Path(train_adapter()), tmp_path / "adapters"
    monkeypatch.setattr(revisions, "SHIPPED_FOLDER", shipped)
    card = "Writes words.", [("Toy rows", "CC0")], "maskwright train generator toy.jsonl -o toy --adapter"
    ship_adapter.ship(folder, "toy", *card, shipped)
    assert all(fact in (shipped / "toy/README.md").read_text() for fact in (NAME, FIRST, "Toy rows | CC0", card[2]))
    assert not (shipped / "toy/training.json").exists()
    ours, trained = (load(name, precision="fp32").score(TEXTS[0]) for name in ("maskwright:toy", folder))
    assert ours == pytest.approx(trained, rel=0.02)
    assert load("maskwright:toy").generate(TEXTS[0]).text
    with pytest.raises(maskwright.ModelError, match="has no adapter 'maskwright:other'"):
        load("maskwright:other")
    monkeypatch.setattr(ship_adapter, "MAX_BYTES", 1000)
    with pytest.raises(SystemExit, match="the limit is 1,000"):
        ship_adapter.ship(folder, "toy", *card, shipped)


@pytest.mark.filterwarnings("ignore:In .* diverges")
@pytest.mark.parametrize("reason", ["switch", "exact", "folder", "size", "activation", "disk", "divergence"])
def test_what_is_not_prepared_loads_as_usual(publish, folder_of, tmp_path, monkeypatch, reason):
    publish(tiny.save(tmp_path / "rare", "bert", hidden_act="silu") if reason == "activation" else folder_of("bert"))
    options = {"exact": {"speed": "exact"}, "folder": {"name": folder_of("bert")}}.get(reason, {})
    if reason == "switch":
        monkeypatch.setenv(prepared.OFF_SWITCH, "1")
    if reason == "size":
        monkeypatch.setattr(backbones, "MAX_PARAMETERS", 100)
    if reason == "disk":
        (tmp_path / "maskwright").write_text("a file in place of the folder")
    if reason == "divergence":
        monkeypatch.setattr(hardware, "fastest_precision", lambda device: "bf16")
        monkeypatch.setattr(precision, "MAX_DIVERGENCE", -1)
    assert not any(is_prepared(load(**options)) for _ in range(2))
    assert not files(tmp_path)


def test_the_command_needs_no_transformers_once_its_models_are_prepared(
    publish, folder_of, entailment_folder, tmp_path
):
    publish(folder_of("roberta"))
    publish(entailment_folder, name="tiny/checker")
    expected = load().rewrite(TEXTS[0], checker="tiny/checker").text
    (tmp_path / "in.txt").write_text(TEXTS[0])
    code = "import sys; sys.modules['transformers'] = None; from maskwright.cli import main; sys.exit(main())"
    flags = ["--model", NAME, "--checker", "tiny/checker", "--device", "cpu"]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    arguments = [sys.executable, "-c", code, "synth", "in.txt", "-o", "out.txt", *flags]
    subprocess.run(arguments, cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "out.txt").read_text().strip() == expected


@needs_int8
def test_a_generator_runs_in_int8_and_is_prepared_with_its_length_head(publish, generator_of, tmp_path, monkeypatch):
    monkeypatch.setattr(backbones.hardware, "fastest_precision", lambda device: "fp32")
    publish(generator_of("roberta"))
    first, second = load(), load()
    source = {"title": "the old", "body": "the old winter letter"}
    assert (first.precision, first.generate(source), is_prepared(second)) == ("int8", second.generate(source), True)
