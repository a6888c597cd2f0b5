"""`--adapter`: what it saves is peft's format, and what maskwright merges is what peft would run."""

import json
import shutil

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import maskwright
from maskwright.model import loading
from tests import tiny
from tests.files import TEXTS, jsonl, labelled_rows
from tests.train.test_generators import ON_CPU, toy_rows

TOKENS = torch.tensor([[0, 20, 31, 42, 53, 2]])
FLAGS = "--adapter", "--max-steps", 3, "--learning-rate", 0.01, *ON_CPU
KINDS = {
    "generator": (loading.load_masked_model, transformers.AutoModelForMaskedLM, toy_rows(5)),
    "adapt": (loading.load_masked_model, transformers.AutoModelForMaskedLM, labelled_rows(20)),
    "task": (loading.load_classifier, transformers.AutoModelForSequenceClassification, labelled_rows(40)),
}


@pytest.fixture
def train(command, tmp_path):
    def run(kind, output, base, *flags):
        (tmp_path / f"{kind}.jsonl").write_text(jsonl(KINDS[kind][2]))
        status, _, message = command(f"train {kind}", f"{kind}.jsonl", "-o", output, "--model", base, *FLAGS, *flags)
        assert status == 0, message
        return tmp_path / output

    return run


@pytest.fixture
def foreign(folder_of, tmp_path):
    """Saves an adapter with peft alone, and gives its logits."""

    def save(**options):
        base = transformers.AutoModelForMaskedLM.from_pretrained(folder_of("roberta"))
        config = {"r": 4, "lora_alpha": 9, "target_modules": ["query", "dense"], "init_lora_weights": False} | options
        model = peft.get_peft_model(base, peft.LoraConfig(**config)).eval()
        model.save_pretrained(tmp_path / "foreign")
        return model(input_ids=TOKENS).logits

    return save


def through_peft(kind, folder, base):
    model = KINDS[kind][1].from_pretrained(base, config=transformers.AutoConfig.from_pretrained(folder))
    return peft.PeftModel.from_pretrained(model, folder).eval()(input_ids=TOKENS).logits


def merged(kind, folder):
    return KINDS[kind][0](str(folder))[0](input_ids=TOKENS).logits


@pytest.mark.parametrize(
    ("kind", "family"),
    [("generator", "modernbert"), ("adapt", "electra"), ("task", "bert"), ("task", "distilbert"), ("task", "roberta")],
)
def test_the_folder_holds_what_was_trained_and_peft_reads_it(train, folder_of, monkeypatch, kind, family):
    trained, merge = [], peft.LoraModel.merge_and_unload
    monkeypatch.setattr(
        peft.LoraModel, "merge_and_unload", lambda self: trained.append(self.eval()(TOKENS).logits) or merge(self)
    )
    folder = train(kind, "adapter", folder_of(family))
    assert not (folder / "model.safetensors").exists()
    assert all(tensor.any() for key, tensor in load_file(folder / "adapter_model.safetensors").items() if "lora" in key)
    for logits in (merged(kind, folder), through_peft(kind, folder, folder_of(family))):
        torch.testing.assert_close(logits, trained[0], atol=1e-3, rtol=1e-3)


def test_generate_and_predict_take_the_folder(train, folder_of):
    generator, task = (train(kind, kind, folder_of("roberta")) for kind in ("generator", "task"))
    whole = maskwright.train_generator(
        "generator.jsonl", "whole", model=folder_of("roberta"), max_steps=3, learning_rate=0.01, precision="fp32"
    )
    ours, expected = (maskwright.load(own).generate(TEXTS, max_length=5) for own in (generator, whole.folder))
    assert [result.text for result in ours] == [result.text for result in expected]
    assert maskwright.predict(TEXTS[0], model=task) in {row["label"] for row in KINDS["task"][2]}


@pytest.mark.parametrize("kind", ["adapt", "task"])
def test_training_from_an_adapter_gives_one_adapter_on_the_same_base(train, foreign, folder_of, tmp_path, kind):
    foreign()
    folder = train(kind, "second", tmp_path / "foreign", "--learning-rate", 1e-12)
    expected = loading.load_encoder(str(tmp_path / "foreign"))[0](TOKENS)[0]
    shutil.rmtree(tmp_path / "foreign")
    torch.testing.assert_close(loading.load_encoder(str(folder))[0](TOKENS)[0], expected, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(
        through_peft(kind, folder, folder_of("roberta")), merged(kind, folder), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("options", [{}, {"use_rslora": True}, {"rank_pattern": {"query": 2}}])
def test_an_adapter_from_peft_alone_loads(foreign, tmp_path, options):
    expected = foreign(**options)
    torch.testing.assert_close(merged("adapt", tmp_path / "foreign"), expected, atol=1e-3, rtol=1e-3)
    assert maskwright.load(tmp_path / "foreign").fill("the [MASK] mill").passes == 1


def edit_config(**changes):
    def edit(folder):
        path = folder / "adapter_config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return edit


def edit_weights(change):
    path = "adapter_model.safetensors"
    return lambda folder: save_file(change(load_file(folder / path)), folder / path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edit_config(use_dora=True), "not a plain LoRA"),
        (edit_config(init_lora_weights="pissa"), "not a plain LoRA"),
        (edit_config(base_model_name_or_path=None), "names no base model"),
        (edit_config(base_model_name_or_path="/no/such/folder"), "no longer in /no/such/folder"),
        (edit_weights(lambda own: {key.replace(".0.", ".7."): own[key] for key in own}), "no place for"),
        (edit_weights(lambda own: {key: own[key][:, :3].clone() for key in own}), "cannot be loaded"),
        (lambda folder: (folder / "adapter_model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (lambda folder: (folder / "adapter_model.safetensors").rename(folder / "adapter_model.bin"), "has no adapter_"),
    ],
)
def test_an_adapter_that_would_merge_wrongly_is_refused(foreign, tmp_path, damage, cause):
    foreign()
    damage(tmp_path / "foreign")
    with pytest.raises(maskwright.ModelError, match=cause):
        maskwright.load(tmp_path / "foreign")


def test_a_base_that_has_changed_is_refused_and_training_never_overwrites_it(train, command, tmp_path):
    base = train("adapt", "base", tiny.save(tmp_path / "first", "bert"))
    maskwright.adapt("adapt.jsonl", base, model=tmp_path / "first", max_steps=1, force=True)
    folder = train("adapt", "adapter", base)
    assert command("train adapt", "adapt.jsonl", "-o", base, "--model", folder, "--force", *FLAGS)[0] == 2
    assert maskwright.load(folder).model == str(folder)
    maskwright.adapt("adapt.jsonl", base, model=tmp_path / "first", max_steps=1, learning_rate=0.01, force=True)
    with pytest.raises(maskwright.ModelError, match="has changed since"):
        maskwright.load(folder)
