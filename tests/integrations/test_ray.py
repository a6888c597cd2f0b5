"""`synth --ray`."""

import ipaddress
import json
import os
from unittest.mock import Mock

import psutil
import pytest

import maskwright
from maskwright.integrations import ray as on_ray
from maskwright.integrations.cluster import connected
from maskwright.jobs import findings, synth
from tests.files import jsonl, labelled_rows

GB = 1 << 30


@pytest.mark.slow
def test_two_workers_one_of_them_killed_write_what_a_local_run_does(folder_of, tmp_path, monkeypatch):
    monkeypatch.setattr(synth, "_CHUNK_CHARACTERS", 1000)
    german = {"text": "Das ist nicht der Weg, und die Stadt ist heute weit.", "label": "cold", "entities": []}
    (source := tmp_path / "in.jsonl").write_text(jsonl([*labelled_rows(200), german]))
    labels = {"spans_column": "entities", "label_column": "label", "replace": "LOC", "redact_regex": "friend"}
    options, killed = {"model": folder_of("roberta"), "speed": "exact", "device": "cpu", "n": 2, **labels}, []
    (key := tmp_path / "key").write_text("a secret of some length")
    options["key_file"] = key
    earlier = {c.raddr for c in psutil.Process().net_connections()} - {()}  # other tests' model downloads

    def kill_halfway(stage, done, total):
        if killed or done <= total / 2:
            return
        ours = [child for child in psutil.Process().children(recursive=True) if child.status() != psutil.STATUS_ZOMBIE]
        for connection in (c for process in [psutil.Process(), *ours] for c in process.net_connections()):
            for end in filter(None, () if connection.raddr in earlier else (connection.laddr, connection.raddr)):
                assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback
        assert not any(word.endswith("dashboard.py") for process in ours for word in process.cmdline())
        workers = [process for process in ours if "MapWorker" in " ".join(process.cmdline())]
        assert len(workers) == 2
        workers[0].kill()
        killed.append(done / total)

    before = dict(os.environ)
    with connected(None), pytest.warns(maskwright.MaskwrightWarning, match="'de'"):
        on_ray.synthesize(source, tmp_path / "ray.jsonl", workers=2, progress=kill_halfway, goal="free", **options)
    assert dict(os.environ) == before
    with pytest.warns(maskwright.MaskwrightWarning, match="'de'"):
        maskwright.synthesize(source, tmp_path / "local.jsonl", goal="free", **options)
    assert 0.5 < killed[0] < 0.6
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()
    assert len({json.dumps(json.loads(path.read_text())) for path in tmp_path.glob("*.meta.json")}) == 1


@pytest.mark.slow
def test_share_detects_and_writes_on_workers_what_a_local_run_does(folder_of, tagger_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(findings, "_CHUNK_CHARACTERS", 100)
    rows = [{"who": n % 2, "text": f"the zwolaks came on {n + 1} May 2019"} for n in range(5)]
    (source := tmp_path / "in.jsonl").write_text(jsonl([*rows, {"who": 0, "text": "Mr. Zwolak left"}]))
    (key := tmp_path / "key").write_text("a secret of some length")
    options = {"model": folder_of("roberta"), "speed": "exact", "device": "cpu", "checker": "none", "goal": "share"}
    options |= {"detector": tagger_folder, "key_file": key, "subject_column": "who"}
    on_ray.synthesize(source, tmp_path / "ray.jsonl", workers=1, **options)
    maskwright.synthesize(source, tmp_path / "local.jsonl", **options)
    assert (tmp_path / "ray.jsonl").read_text() == (tmp_path / "local.jsonl").read_text()
    assert "wolak" not in (tmp_path / "ray.jsonl").read_text()


@pytest.mark.slow
def test_a_worker_s_refusal_is_the_command_s(refusal, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(labelled_rows(2)))
    flags = "--ray", "--columns", "text", "--model", "./nowhere"
    assert "is not a folder with a config.json" in refusal("synth", "in.jsonl", "-o", "out.jsonl", *flags)


@pytest.mark.parametrize(
    ("resources", "device", "asked", "expected"),
    [
        ({"CPU": 64, "memory": 256 * GB}, "auto", None, (32, 2, 0)),
        ({"CPU": 64, "memory": 30 * GB}, "auto", None, (10, 2, 0)),
        ({"CPU": 2, "memory": 2 * GB}, "auto", 2, (2, 1, 0)),
        ({"CPU": 64, "GPU": 4, "memory": 256 * GB}, "auto", None, (4, 2, 1)),
        ({"CPU": 8, "GPU": 4, "memory": 256 * GB}, "cpu", None, (4, 2, 0)),
    ],
)
def test_what_each_worker_gets(resources, device, asked, expected):
    count, share = on_ray._worker_resources(resources, device, asked)
    assert (count, share["num_cpus"], share["num_gpus"]) == expected


def test_more_workers_than_fit_are_refused_and_not_waited_for():
    with pytest.raises(maskwright.OptionError, match="too few for 3 workers"):
        on_ray._worker_resources({"CPU": 2}, "auto", 3)


@pytest.mark.parametrize(
    ("flags", "cause"), [("--workers 2", "without --ray"), ("--ray --workers 0", "got 0"), ("--ray", "line 1")]
)
def test_refusals_come_before_a_cluster(refusal, tmp_path, flags, cause):
    (tmp_path / "in.jsonl").write_text("{")
    assert cause in refusal("synth", "in.jsonl", "-o", "out.jsonl", *flags.split())


@pytest.mark.parametrize(("has_cuda", "workers"), [(True, 1), (False, 16)])
def test_a_gpu_that_torch_cannot_use_is_not_counted(has_cuda, workers):
    ray = Mock(
        **{"cluster_resources.return_value": {"CPU": 32, "GPU": 1, "memory": 256 * GB}, "get.return_value": has_cuda}
    )
    assert on_ray._worker_resources(on_ray._usable_resources(ray, "auto"), "auto", None)[0] == workers
