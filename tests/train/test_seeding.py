import torch

from maskwright.train.seeding import seeded


def test_the_generator_of_every_gpu_is_put_back(monkeypatch):
    states = {0: "the caller's", 1: "the caller's too"}
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(states))
    monkeypatch.setattr(torch.cuda, "get_rng_state", states.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: states.update({device: state}))
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: states.update(dict.fromkeys(states, seed)))
    with seeded(7):
        assert states == {0: 7, 1: 7}
    assert states == {0: "the caller's", 1: "the caller's too"}
