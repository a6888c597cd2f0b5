"""Importing this module registers the lm-eval model `maskwright`.

import lm_eval, maskwright.integrations.lm_eval
lm_eval.simple_evaluate("maskwright", "pretrained=FacebookAI/roberta-base,method=pll", ["sciq"])
"""

from maskwright.errors import require

require("lm_eval.models", "The lm-eval model", "harness")  # first, or lm-eval's own models would stay unregistered

from lm_eval.api.registry import register_model  # noqa: E402

from maskwright.eval.harness.model import MaskwrightLM  # noqa: E402

__all__ = ["MaskwrightLM"]

register_model("maskwright")(MaskwrightLM)
