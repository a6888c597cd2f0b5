"""`maskwright train`."""

import typer

from maskwright.cli.train.fewshot import fewshot
from maskwright.cli.train.pretrain import pretrain
from maskwright.cli.train.task import task
from maskwright.cli.train.writers import adapt, generator, prefer

train = typer.Typer(help="Train a model on your own corpus.\n\nExample: maskwright train adapt notes.jsonl -o adapted")
for _command in (adapt, generator, prefer, pretrain, task, fewshot):
    train.command()(_command)
