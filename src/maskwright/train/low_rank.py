"""Low-rank training (LoRA, Hu et al. 2021) through peft. The result is merged, or saved as an adapter."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from maskwright.config.revisions import source_of
from maskwright.errors import require
from maskwright.model.adapters import ADAPTER_WEIGHTS, KEY_PREFIX, Adapter
from maskwright.model.hardware import has_bf16_vectors_only
from maskwright.model.loading import revision
from maskwright.train.seeding import seeded

RANK = 16
_NAME = "default"  # peft's name for the adapter, which its file leaves out


class LowRankUpdate:
    """Adds two small factors to each linear layer of a model. Only they and the model's new layers are trained."""

    def __init__(self, model: Any, start: str, seed: int, new: Sequence[Any] = (), frozen: Sequence[Any] = ()) -> None:
        """`start` names the model that was loaded. If that is an adapter, its factors are trained further."""
        require("peft", "Training an adapter", "train")
        from peft import LoraConfig, LoraModel

        adapter, names = Adapter.at(start), {module: name for name, module in model.named_modules()}
        self._model, self._base = model, adapter.base if adapter else start
        factors, replaced = adapter.weights_for(model) if adapter else ({}, {})
        whole = {part for module in new for part in module.modules()} | {model.get_output_embeddings()}
        fixed = {part for module in frozen for part in module.modules()}
        layers = [
            name
            for module, name in names.items()
            if type(module) is torch.nn.Linear and module not in whole and (module not in fixed or name in factors)
        ]
        # The layers that a file must hold whole: the new ones, and those that the earlier adapter replaced.
        self._whole = [names[module] for module in new]
        owners = (key.rpartition(".")[0] for key in replaced)
        self._whole += dict.fromkeys(name for name in owners if model.get_submodule(name) not in whole)
        rank = max([RANK, *(len(down) for _, down in factors.values())])
        self._layers = layers
        self._config = LoraConfig(r=rank, lora_alpha=rank, target_modules=layers)
        with seeded(seed):
            self._lora = LoraModel(model, self._config, _NAME)
        for name in set(factors) & set(layers):
            _take_over(model.get_submodule(name), *factors[name])
        trained = [layer for name in layers if (layer := model.get_submodule(name)).base_layer not in fixed]
        self.trained = [*new, *(part for layer in trained for part in (layer.lora_A, layer.lora_B))]
        self._factors: dict[str, Tensor] = {}

    @contextmanager
    def in_bf16(self) -> Iterator[None]:
        """Holds the fixed layers in bf16 while training in it, or each step would round all their weights again."""
        layers = (layer for layer in self._model.modules() if type(layer) is torch.nn.Linear)
        exact = {layer: layer.weight for layer in layers if not layer.weight.requires_grad}
        attention = self._model.config._attn_implementation
        for layer, weight in exact.items():
            layer.weight = torch.nn.Parameter(weight.detach().bfloat16(), requires_grad=False)
        for name in self._layers:
            self._model.get_submodule(name).cast_input_dtype_enabled = False
        if self._model.device.type == "cpu" and has_bf16_vectors_only():  # torch's fused attention is slow there
            self._model.set_attn_implementation("eager")
        try:
            yield
        finally:
            self._model.set_attn_implementation(attention)
            for layer, weight in exact.items():
                layer.weight = weight

    def merge(self) -> None:
        """Makes the model a plain one again, with the update in its weights."""
        own = self._model.state_dict().items()
        self._factors = {key.replace(f".{_NAME}.", "."): value for key, value in own if ".lora_" in key}
        self._lora.merge_and_unload()

    def save(self, folder: Path) -> None:
        """Saves the merged update in peft's format, with the model's own config beside it."""
        modules = dict(self._model.named_modules())
        whole = [name for name in self._whole if name in modules]  # an objective saves its own layers separately
        weights = {key: value for name in whole for key, value in modules[name].state_dict(prefix=f"{name}.").items()}
        tensors = {KEY_PREFIX + key: value.cpu().contiguous() for key, value in (self._factors | weights).items()}
        save_file(tensors, folder / ADAPTER_WEIGHTS, {"format": "pt"})
        config = self._config
        config.base_model_name_or_path, config.revision = source_of(self._base)[0], revision(self._base)
        config.modules_to_save, config.inference_mode = whole or None, True
        config.save_pretrained(str(folder))
        self._model.config.architectures = [type(self._model).__name__]
        self._model.config.save_pretrained(folder)


@torch.no_grad()
def _take_over(layer: Any, up: Tensor, down: Tensor) -> None:
    """Moves an earlier adapter's change out of the layer's weight, and into its factors."""
    up, down = up.to(layer.weight.device), down.to(layer.weight.device)
    layer.weight.sub_(up @ down)
    layer.lora_A[_NAME].weight[: len(down)], layer.lora_B[_NAME].weight[:, : len(down)] = down, up
