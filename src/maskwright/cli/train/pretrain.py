"""`maskwright train pretrain`."""

from typing import Annotated, Any

from maskwright.cli.groups import given
from maskwright.cli.options import flag
from maskwright.cli.train.common import TRAINING, BatchSize, Data, LearningRate, Output, plain_text, run, training
from maskwright.train.pretraining.settings import OBJECTIVES, RATES, SIZES, PretrainSettings

_SHAPE, _OPTIMISER = "A new model (the size has the defaults)", "Optimiser (the size has the defaults)"


@training(plain_text)
def pretrain(
    data: Data,
    output: Output,
    objective: Annotated[str, flag(None, f"{', '.join(OBJECTIVES)}.")] = PretrainSettings.objective,
    size: Annotated[str, flag(None, f"{', '.join(SIZES)}: a shape, and a recipe.")] = PretrainSettings.size,
    model: Annotated[str | None, flag(None, "Go on from this encoder, in place of a new one.")] = None,
    tokenizer: Annotated[str | None, flag(None, "A hub name or folder. Without it, one is trained.")] = None,
    packed: Annotated[str | None, flag(None, "Keep the corpus's tokens here, for other runs.", metavar="DIR")] = None,
    rate: Annotated[float | None, flag(TRAINING, f"For {', '.join(RATES)}: share of the tokens to predict.")] = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    sequence_length: Annotated[int | None, flag(TRAINING, "Tokens in a sequence.")] = None,
    micro_batch_size: Annotated[int | None, flag(TRAINING, "The most sequences that a process reads at once.")] = None,
    fsdp: Annotated[bool, flag(TRAINING, "Under torchrun, shard the model over the GPUs.", "--fsdp")] = False,
    layers: Annotated[int | None, flag(_SHAPE, "Transformer layers.")] = None,
    hidden_size: Annotated[int | None, flag(_SHAPE, "The width of a token's state.")] = None,
    heads: Annotated[int | None, flag(_SHAPE, "Attention heads.")] = None,
    feed_forward_size: Annotated[int | None, flag(_SHAPE, "The width inside a SwiGLU block.")] = None,
    vocabulary_size: Annotated[int | None, flag(_SHAPE, "Tokens of the tokenizer to train.")] = None,
    warmup: Annotated[float | None, flag(_OPTIMISER, "Share of the run in which the rate rises.")] = None,
    schedule: Annotated[str | None, flag(_OPTIMISER, "How it then falls: linear or cosine.")] = None,
    weight_decay: Annotated[float | None, flag(_OPTIMISER, "AdamW's.")] = None,
    adam_beta1: Annotated[float | None, flag(_OPTIMISER, "The decay of the mean gradient.")] = None,
    adam_beta2: Annotated[float | None, flag(_OPTIMISER, "The decay of the mean squared gradient.")] = None,
    clip: Annotated[float | None, flag(_OPTIMISER, "The largest norm of a gradient, or 0 for any.")] = None,
    **flags: Any,
) -> None:
    """Pretrain an encoder on raw text, with GeBERT's objective or one of six others.

    A size's own recipe runs for days: on a laptop, give --max-minutes. It also runs under torchrun.

    Example: maskwright train pretrain wiki.jsonl -o tiny --max-minutes 20 --batch-size 8 --learning-rate 1e-3
    """
    flags = given(locals())
    from maskwright.train.pretraining.run import pretrain

    run(flags, lambda job: pretrain(job, PretrainSettings.sized(flags, model), packed))
