"""`train pretrain` as a command: packing, processes, resuming, and what its checkpoints can do."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import maskwright
from maskwright.cli import main
from maskwright.config.pretraining import OBJECTIVES, PretrainSettings
from maskwright.train.folder import RunFolder
from maskwright.train.pretraining import models
from maskwright.train.schedule import Schedule
from tests.files import documents, jsonl
from tests.train.test_adapt import logged

SHAPE = "--layers 2 --hidden-size 16 --feed-forward-size 16"
RUN = "--sequence-length 32 --batch-size 8 --learning-rate 0.01 --device cpu --precision fp32"
SMALL = f"{SHAPE} {RUN} --vocabulary-size 400"


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    (tmp_path / "in.jsonl").write_text(jsonl({"text": text} for text in documents(60)))
    monkeypatch.chdir(tmp_path)


def pretrain(flags):
    return main(["train", "pretrain", "in.jsonl", *flags.split()])


def largest_gap(first, second):
    ours, theirs = (load_file(f"{name}/model.safetensors") for name in (first, second))
    return max(float((ours[name] - theirs[name]).abs().max()) for name in ours.keys() | theirs)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_each_objective_learns_and_leaves_a_stock_model(objective, tmp_path, capfd):
    assert pretrain(f"{SMALL} -o model --max-steps 20 --objective {objective}") == 0
    assert "tokens a second" in capfd.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "model"]
    losses = logged(tmp_path / "model", "eval_loss")
    assert losses[20] < 0.75 * losses[0]
    stock = getattr(transformers, transformers.AutoConfig.from_pretrained("model").architectures[0])
    assert not any(stock.from_pretrained("model", output_loading_info=True)[1].values())
    if objective in ("gemlm", "mlm", "sop"):
        assert "[MASK]" not in maskwright.load("model").fill("One [MASK] was found.").text
    else:
        with pytest.raises(maskwright.ModelError, match=objective):
            maskwright.load("model")
    assert pretrain(f"{RUN} -o more --max-steps 1 --model model --objective gemlm") == 0
    assert maskwright.load("more").score("One stone") < 0


def test_a_gemlm_checkpoint_serves_every_command(tmp_path, capfd):
    assert pretrain(f"{SMALL} -o model --max-steps 30") == 0
    pairs = [{"source": text[:60], "target": text[60:90]} for text in documents(30)]
    (tmp_path / "pairs.jsonl").write_text(jsonl(pairs))
    for line in (
        "synth in.jsonl -o out.jsonl --limit 2 --model model",
        "train prefer in.jsonl -o preferring --max-steps 1 --sequence-length 32 --model model",
        "train generator pairs.jsonl -o writer --order any --max-steps 1 --model model",
        "train prefer pairs.jsonl -o better --max-steps 1 --sequence-length 32 --model writer",
        "generate pairs.jsonl -o written.jsonl --limit 2 --model better",
    ):
        assert main(line.split()) == 0, capfd.readouterr()
    writer = maskwright.load("model")
    assert writer.score("was found in the forest today.") > writer.score("today the was forest in. found")


def test_with_a_model_it_starts_from_its_weights(folder_of, tmp_path):
    assert pretrain(f"{RUN} -o model --max-steps 1 --learning-rate 1e-7 --model {folder_of('bert')}") == 0
    assert 0 < largest_gap("model", folder_of("bert")) < 1e-6
    assert str(tmp_path.parent) not in (tmp_path / "model" / "README.md").read_text()


@pytest.mark.parametrize(
    "objective", ["gemlm", "bidir", "permutation", "sop", "electra"]
)  # the others are parts of these
def test_micro_batches_give_the_weights_of_whole_batches(objective):
    flags = f"{SMALL} --max-steps 3 --objective {objective} --packed pack"
    assert pretrain(f"{flags} -o whole") == pretrain(f"{flags} -o pieces --micro-batch-size 3") == 0
    assert largest_gap("whole", "pieces") < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "sharded"), [("gemlm", True), ("sop", False), ("electra", False), ("electra", True)]
)
def test_two_processes_give_the_weights_of_one(objective, sharded, tmp_path):
    flags = f"{SMALL} --max-steps 6 --objective {objective}"
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    program = [Path(__file__).with_name("sharded.py")] if sharded else ["-m", "maskwright"]
    line = f"train pretrain in.jsonl {flags} -o two --micro-batch-size 2 {'--fsdp' * sharded}"
    command = [sys.executable, *launch.split(), *program, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert (done.returncode, done.stderr.count("Wrote the model")) == (0, 1), done.stderr
    assert pretrain(f"{flags} -o one") == pretrain(f"{flags} -o other --batch-size 4") == 0
    assert largest_gap("one", "two") < 1e-4 < 1e-2 < largest_gap("one", "other")
    assert logged(tmp_path / "two", "loss") == pytest.approx(logged(tmp_path / "one", "loss"), rel=1e-4)


def test_a_stopped_run_resumes_to_the_same_weights_without_packing_again(monkeypatch, capfd):
    flags = f"{SMALL} --max-steps 20 --objective electra --micro-batch-size 4"
    mark = RunFolder.mark_complete
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "mark_complete", lambda self, step, run: mark(self, step, run) if step < 9 else 1 / 0)
        assert pretrain(f"{flags} -o broken") == 1
    assert pretrain(f"{flags} -o whole") == 0
    monkeypatch.delattr(models, "train_tokenizer")
    assert pretrain(f"{flags} -o broken --objective mlm") == 2
    assert pretrain(f"{flags} -o broken") == 0
    assert "Resumed after step" in capfd.readouterr().err
    assert largest_gap("whole", "broken") == 0


def test_packing_puts_each_text_on_one_side_and_reads_no_special_token_from_it(tmp_path):
    texts = [*documents(60), "A literal [MASK] and [SEP] in 中文\r\n stay."] * 2
    (tmp_path / "in.jsonl").write_text(jsonl({"text": text} for text in texts))
    assert pretrain(f"{SMALL} -o model --max-steps 1 --packed pack") == 0
    made, sides = transformers.AutoTokenizer.from_pretrained("pack/tokenizer"), []
    for part in ("train", "validation"):
        tokens = np.fromfile(f"pack/{part}.bin", json.loads((tmp_path / "pack/packed.json").read_text())["type"])
        assert made.mask_token_id not in tokens
        rows = np.split(tokens, np.flatnonzero(tokens == made.sep_token_id) + 1)[:-1]
        sides.append({made.decode(row[:-1].tolist()) for row in rows})
    assert (sides[0] | sides[1], sides[0] & sides[1], bool(sides[1])) == (set(texts), set(), True)
    assert pretrain(f"{SMALL} -o other --max-steps 1 --packed pack --limit 50") == 2


def test_the_schedule_follows_the_paper():
    schedule = Schedule(PretrainSettings.sized({"size": "124m"}), 153_000)
    rates = [schedule.rate(step) for step in (0, 749, 1500, 1500 + 151_500 // 4, 153_000)]
    assert rates == pytest.approx([1 / 1500, 0.5, 1, (1 + math.cos(math.pi / 4)) / 2, 0])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (f"{SMALL} --limit 2", "too small for one batch"),
        (f"{SMALL} --validation short.txt", "one sequence takes 30"),
        (f"{SMALL} --validation bad.jsonl", "bad.jsonl, line 2"),
        (f"{SHAPE} --tokenizer plain", "no mask token"),
        (f"{SMALL} --objective xlnet", "'xlnet'"),
        (f"{SMALL} --size huge", "'huge'"),
        (f"{SMALL} --rate 0.3", "no meaning for 'gemlm'"),
        (f"{SMALL} --heads 3", "twice the 3 heads"),
        (f"{SMALL} --model any", "beside --model"),
        (f"{SMALL} --fsdp", "under torchrun"),
        (f"{SMALL} --packed plain", "not a packed corpus"),
        (f"{SMALL} --packed model/pack", "must not contain each other"),
        (f"{SMALL} -o plain", "did not train"),
    ],
)
def test_refusals_leave_nothing_behind(flags, cause, tmp_path, capfd, causal_folder):
    plain = transformers.AutoTokenizer.from_pretrained(causal_folder)
    plain.mask_token = None
    plain.save_pretrained("plain")
    (tmp_path / "short.txt").write_text("A few words.")
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n{"text": ')
    before = sorted(tmp_path.rglob("*"))
    assert pretrain(f"-o model --max-steps 1 {flags}") == 2
    assert cause in capfd.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_a_large_size_takes_a_step(tmp_path):
    assert pretrain("-o model --size 124m --max-steps 1 --warmup 0 --batch-size 2 --sequence-length 32") == 0
    losses = logged(tmp_path / "model", "eval_loss")
    assert losses[1] < losses[0] == pytest.approx(math.log(50_368), abs=0.5)
    assert torch.isfinite(load_file("model/model.safetensors")["head.dense.weight"]).all()
    (tmp_path / "model" / "model.safetensors").unlink()
