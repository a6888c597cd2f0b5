"""The model card. It may be published, so it contains none of the user's texts or paths."""

import json
import os
from collections.abc import Sequence
from typing import Any

from maskwright.markup import markdown_table
from maskwright.train.spec import TrainingResult, TrainingSpec

_ADAPTER = "This folder holds a LoRA adapter. Its `adapter_config.json` names the base model and its revision."


def model_card(spec: TrainingSpec, header: dict[str, Any], rows: Sequence[int], outcome: TrainingResult) -> str:
    """Returns the card as Markdown. `rows` has the numbers of training and validation rows."""
    settings = dict(header["settings"])
    base = settings.pop("model")
    on_hub, name = base and not os.path.isabs(base), _without_path(base or "A new model")
    facts = [(key, _without_path(value)) for key, value in (settings | header["model"]).items() if value is not None]
    lines = [
        "---",
        f"library_name: {'peft' if settings.get('adapter') else 'transformers'}",
        *([f"pipeline_tag: {spec.pipeline}"] if spec.pipeline else []),
        *([f"base_model: {json.dumps(base)}"] if on_hub else []),
        "tags: [maskwright]",
        "---",
        "",
        f"# {name}, trained with maskwright {header['package_version']}",
        "",
        f"This is {f'`{name}`' if base else 'a new model'}, {spec.summary}.",
        *([] if outcome.best_loss is None else _losses(rows, outcome)),
        *(["", _ADAPTER] if settings.get("adapter") else []),
        "",
        spec.caution,
        *(["The licence of the base model applies."] if base else []),
        *markdown_table(["Setting", "Value"], facts),
    ]
    if scores := outcome.scores:
        lines += [*markdown_table(scores.header, scores.table), "", scores.note]
        lines += [f"\n**Warning:** {warning}" for warning in scores.warnings]
    lines += spec.usage
    return "\n".join(lines) + "\n"


def _losses(rows: Sequence[int], outcome: TrainingResult) -> list[str]:
    return [
        f"It was trained on {rows[0]:,} rows for {outcome.steps:,} steps.",
        f"These are the weights of step {outcome.best_step:,}. On {rows[1]:,} validation rows, "
        f"their loss is {outcome.best_loss:.3f}, against {outcome.loss_before:.3f} before training.",
    ]


def _without_path(value: object) -> str:
    return os.path.basename(value) if isinstance(value, str) and os.path.isabs(value) else str(value)
