"""Copy a trained adapter into the package, in bf16 and with its card. Users then load it as `maskwright:NAME`."""

import argparse
import re
import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save

from maskwright.config.revisions import SHIPPED_FOLDER, is_folder
from maskwright.model.adapters import ADAPTER_WEIGHTS, Adapter

MAX_BYTES = 10_000_000
CARD = """\
# {name}

{summary}

The base model is `{base}`, at revision `{revision}`. Its licence applies too.

| Training data | Licence |
|---|---|
{data}

This command trains it again:

```sh
{command}
```
"""


def ship(folder, name, summary, data, command, into=SHIPPED_FOLDER):
    """Writes `into/name`, or exits with the reason. `data` has the name and the licence of each data set."""
    adapter = Adapter.at(str(folder))
    if not adapter or is_folder(adapter.base) or not re.fullmatch("[0-9a-f]{40}", adapter.base_revision or ""):
        sys.exit(f"{folder} is not an adapter for one commit of a model on the hub.")
    weights = load_file(folder / ADAPTER_WEIGHTS)
    rounded = {key: tensor.bfloat16() if ".lora_" in key else tensor for key, tensor in weights.items()}
    kept = (path for path in folder.iterdir() if path.suffix == ".safetensors" or path.name.endswith("config.json"))
    files = {path.name: path.read_bytes() for path in kept} | {ADAPTER_WEIGHTS: save(rounded, {"format": "pt"})}
    base, rows = adapter.base.partition("@")[0], "\n".join(f"| {own} | {licence} |" for own, licence in data)
    card = CARD.format(
        name=name, summary=summary, base=base, revision=adapter.base_revision, data=rows, command=command
    )
    files["README.md"] = card.encode()
    if (size := sum(map(len, files.values()))) > MAX_BYTES:
        sys.exit(f"The adapter would take {size:,} bytes, and the limit is {MAX_BYTES:,}.")
    shutil.rmtree(into / name, ignore_errors=True)
    (into / name).mkdir(parents=True)
    for file, content in files.items():
        (into / name / file).write_bytes(content)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="from a `train` command with --adapter")
    parser.add_argument("name")
    parser.add_argument("--summary", required=True, help="what it does, in a sentence or two")
    parser.add_argument("--data", required=True, action="append", nargs=2, metavar=("NAME", "LICENCE"))
    parser.add_argument("--command", required=True, help="the one command that trains it again")
    ship(**vars(parser.parse_args()))
