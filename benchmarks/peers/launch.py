"""Run nlpaug, minicons, Presidio, SetFit and CTranslate2. Each is a script in an environment of its own."""

import json
import subprocess
from pathlib import Path

NLPAUG_MODEL = "FacebookAI/roberta-base"
NLPAUG_HELP = "a Python that has nlpaug 1.1.11 and transformers 4.57"
MINICONS_HELP = "a Python that has minicons and transformers 4.57"
SETFIT_MODEL = "sentence-transformers/paraphrase-mpnet-base-v2"
SETFIT_HELP = "a Python that has setfit 1.2 and transformers 4.57"
PRESIDIO_HELP = "a Python that has presidio-analyzer and spaCy's en_core_web_lg"
INSTRUCT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CTRANSLATE2_HELP = "a Python that has ctranslate2, torch and transformers"


def nlpaug(python, texts, share, batch_size=8, protected=None, bf16=False):
    """Rewrite a share of the words of each text, and return the new texts and the seconds that they took.

    `protected` maps a text to the character ranges that must not change.
    """
    request = {"texts": texts, "share": share, "batch_size": batch_size, "protected": protected or {}}
    response = _run_script(python, "nlpaug_script.py", {"model": NLPAUG_MODEL, "bf16": bf16, **request})
    return response["texts"], response["seconds"]


def nlpaug_wordnet(python, texts, share):
    return _run_script(python, "nlpaug_wordnet_script.py", {"texts": texts, "share": share})


def minicons(python, model, texts, metrics):
    """`metrics` maps names to minicons' `PLL_metric`. The result maps those names to `scores` and `seconds`."""
    return _run_script(python, "minicons_script.py", {"model": model, "texts": texts, "metrics": metrics})


def presidio(python, texts):
    """For each text, the `start` and `end` of what Presidio finds."""
    return _run_script(python, "presidio_script.py", texts)


def setfit(python, texts, labels, test, steps, seed, bf16):
    """Train on the texts for this many steps. The result has the `predicted` label of each test text, and `seconds`."""
    request = {"model": SETFIT_MODEL, "texts": texts, "labels": labels, "test": test, "steps": steps, "seed": seed}
    return _run_script(python, "setfit_script.py", request | {"bf16": bf16})


def ctranslate2(python, folder, sources, beams, batch_size):
    """The seconds that the BART in this folder takes for these sources, each a list of column values."""
    request = {"folder": str(folder), "sources": sources, "beams": beams, "batch_size": batch_size}
    return _run_script(python, "ctranslate2_script.py", request)["seconds"]


def instruct_model(python, work, texts, batch_size=16):
    """The paraphrases by `INSTRUCT_MODEL`, and the seconds that they took. Its converted copy is kept in `work`."""
    request = {"model": INSTRUCT_MODEL, "folder": str(work / "instruct-int8"), "texts": texts, "batch_size": batch_size}
    response = _run_script(python, "instruct_script.py", request)
    return response["texts"], response["seconds"]


def _run_script(python, name, request):
    command = [python, Path(__file__).with_name(name)]
    process = subprocess.run(command, input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(process.stdout)
