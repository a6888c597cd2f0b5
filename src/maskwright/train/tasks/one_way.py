"""Fine-tuning a model that was pretrained with one-way attention, under transformers' own heads.

Those heads read the first position, which left-to-right attention tells nothing, so the last state is moved there.
For `bidir`, a new layer projects each position's concatenated forward and backward states to the hidden size.
"""

from typing import Any

import torch
from torch import Tensor

from maskwright.model.stock import attention_inputs, causal_mask


class OneWayAttention:
    """Hooks itself into the model. With `both`, each row runs forwards and backwards."""

    def __init__(self, model: Any, both: bool, full_attention: bool) -> None:
        self._model, self._both, self._full = model, both, full_attention
        if both:
            model.join = torch.nn.Linear(2 * model.config.hidden_size, model.config.hidden_size)
        if hasattr(model.config, "classifier_pooling"):
            model.config.classifier_pooling = "cls"
        model.base_model.register_forward_pre_hook(self._restrict, with_kwargs=True)
        model.base_model.register_forward_hook(self._pool)

    def _restrict(self, encoder: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        present = keywords["attention_mask"]
        self._last = present.sum(1) - 1
        if self._full:
            return None
        masks = [causal_mask(present), causal_mask(present, backward=True)] if self._both else [causal_mask(present)]
        inputs = keywords | dict(zip(["input_ids"], arguments, strict=False))
        inputs = {name: v.repeat(len(masks), 1) if isinstance(v, Tensor) else v for name, v in inputs.items()}
        return (), inputs | attention_inputs(self._model, torch.cat(masks))

    def _pool(self, encoder: Any, arguments: Any, output: Any) -> Any:
        rows, states = len(self._last), output.last_hidden_state
        last = states[torch.arange(rows, device=states.device), self._last]
        pooled = torch.cat([last[:, None], states[:rows, 1:]], 1)
        output.last_hidden_state = self._model.join(torch.cat([pooled, states[-rows:]], 2)) if self._both else pooled
        if getattr(encoder, "pooler", None) is not None:
            output.pooler_output = encoder.pooler(output.last_hidden_state)
        return output
