"""Adapters: folders in peft's LoRA format, which hold a low-rank change to a base model. Reading one needs no peft."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.config.revisions import is_folder, source_of
from maskwright.errors import ModelError

if TYPE_CHECKING:
    from torch import Tensor

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
KEY_PREFIX = "base_model.model."  # of every weight in peft's file
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"
# With any of these settings, the change to a layer is not the product of its two factors.
_VARIANTS = ("use_dora", "alpha_pattern", "fan_in_fan_out", "layer_replication", "alora_invocation_tokens")
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")  # the others also change the base model


@dataclass(frozen=True)
class Adapter:
    folder: Path
    base: str  # a folder, or a hub name with its revision
    base_revision: str | None
    settings: Mapping[str, Any]

    @classmethod
    def at(cls, name: str) -> "Adapter | None":
        """Returns the adapter in this folder, or None for any other model."""
        folder = Path(source_of(name)[0])
        if not is_folder(name) or not (folder / ADAPTER_CONFIG).is_file():
            return None
        try:
            settings = json.loads((folder / ADAPTER_CONFIG).read_bytes())
            base, revision = settings["base_model_name_or_path"].strip(), settings.get("revision")
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise ModelError(f"The {ADAPTER_CONFIG} of {name!r} is damaged, or names no base model.") from None
        is_plain = settings.get("peft_type") == "LORA" and settings.get("init_lora_weights", True) in _PLAIN_STARTS
        if not is_plain or any(map(settings.get, _VARIANTS)):
            raise ModelError(f"{name!r} is not a plain LoRA. Merge it with peft, and give the merged model's folder.")
        if not (folder / ADAPTER_WEIGHTS).is_file():
            raise ModelError(f"The adapter {name!r} has no {ADAPTER_WEIGHTS}. Save it in that format.")
        if is_folder(base) and not Path(source_of(base)[0], "config.json").is_file():
            raise ModelError(f"The base model of {name!r} is no longer in {base}. Give its folder in {ADAPTER_CONFIG}.")
        if is_folder(base) and Path(source_of(base)[0], ADAPTER_CONFIG).exists():
            raise ModelError(f"The base model of {name!r} is an adapter too. Merge that one with peft first.")
        return cls(folder, f"{base}@{revision}" if revision and not is_folder(base) else base, revision, settings)

    def weights_for(self, model: Any) -> tuple[dict[str, tuple["Tensor", "Tensor"]], dict[str, "Tensor"]]:
        """Returns each changed layer's factors, `up @ down`, and the weights that are replaced whole, by their names.

        Those of a head that the model lacks are left out, so that a classifier's adapter also serves as an encoder's.
        """
        from safetensors.torch import load_file

        own, prefix = model.state_dict(), f"{model.base_model_prefix}."
        parts = tuple(f"{name}." for name, _ in model.base_model.named_children())
        found = {}
        for key, tensor in load_file(self.folder / ADAPTER_WEIGHTS).items():
            name = key.removeprefix(KEY_PREFIX).removeprefix(prefix)
            name = prefix + name if name.startswith(parts) and model.base_model is not model else name
            if name.replace(_DOWN, ".weight").replace(_UP, ".weight") in own:
                found[name] = tensor.float()
            elif name.removeprefix(prefix).startswith(parts):
                raise ValueError(f"its base model has no place for {key}")
        layers = [name.removesuffix(_DOWN) for name in found if name.endswith(_DOWN)]
        if not layers:
            raise ValueError("none of its weights belongs to a layer of its base model")
        factors = {}
        for layer in layers:
            up, down = found.pop(layer + _UP), found.pop(layer + _DOWN)
            divisor = math.sqrt(len(down)) if self.settings.get("use_rslora") else len(down)
            factors[layer] = up * (self.settings["lora_alpha"] / divisor), down
        return factors, found

    def merge_into(self, model: Any) -> set[str]:
        """Changes the base model's weights, and returns the names of those that were replaced whole."""
        factors, whole = self.weights_for(model)
        for name, (up, down) in factors.items():
            layer = model.get_submodule(name)
            # A new parameter, since the old one may be tied to the embeddings.
            layer.weight = type(layer.weight)(layer.weight.detach().addmm(up, down))
        model.load_state_dict(whole, strict=False)
        # Any weight that still points into the base model's file would keep all of that file in memory.
        merged = {f"{name}.weight" for name in factors}
        for name, parameter in model.named_parameters():
            if name not in merged:
                parameter.data = parameter.data.clone()
        return set(whole)
