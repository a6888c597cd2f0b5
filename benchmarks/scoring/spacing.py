"""How closely `score` with --spacing follows the exact score on texts of 400 words, and how much faster it is.

The exact score takes a pass for each of about 500 tokens. So both score the same sample of each text's tokens: those of
one pass at the widest spacing. All passes over a text cost the same, so these are timed and the times are scaled up.
"""

import random
from itertools import islice

import numpy as np
import torch
from scipy.stats import spearmanr

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_texts
from maskwright.config.decoding import ScoreSettings
from maskwright.config.model import DEFAULT_MODELS
from maskwright.decode.scoring import ScoreInput, masked_copies
from maskwright.eval.metrics.intervals import estimate
from maskwright.writer import resources_of

WORDS, SPACINGS = 400, (48, 24, 12)  # each divides the first
CORPORA = "mpst/test", "reuters_c50/test", "mtsamples/test"


def sample_texts(data, model, count):
    """The tokens of the first 400 words of texts from each corpus, if they fit the model's window."""
    for name in CORPORA:
        words = (text.split() for text in read_texts(data, name))
        starts = (model.vocabulary.encode(" ".join(own[:WORDS])) for own in words if len(own) >= WORDS)
        yield from islice((tokens for tokens in starts if len(tokens) <= model.backbone.window - 2), count)


@torch.inference_mode()
def log_probs(backbone, copy):
    """By position, for the tokens that the copy scores."""
    positions, true = zip(*((slot.position, slot.forced) for slot in copy.slots), strict=True)
    logits = torch.cat(list(backbone.logits([torch.tensor(copy.tokens)], [torch.tensor(positions)], [{}])))
    return dict(zip(positions, logits.log_softmax(1)[range(len(true)), true].tolist(), strict=True))


def measure(backbone, tokens, spacing, positions):
    """The log-probabilities at these positions, and the seconds that the whole text would take."""
    copies = list(masked_copies(ScoreInput(tokens, 0), ScoreSettings(spacing=spacing), backbone))
    needed = [copy for copy in copies if any(slot.position in positions for slot in copy.slots)]
    found, seconds = report.timed(lambda: {k: v for copy in needed for k, v in log_probs(backbone, copy).items()})
    return [found[position] for position in positions], seconds * len(copies) / len(needed)


def rank_correlation(pairs):
    return spearmanr(pairs).statistic


def print_spacing(spacing, exact, spaced):
    pairs = [np.stack([a, b], 1) for (a, _), (b, _) in zip(exact, spaced, strict=True)]  # each [tokens, 2]
    means = np.array([own.mean(0) for own in pairs])
    by_token = estimate(
        lambda texts: rank_correlation(np.concatenate([pairs[i] for i in texts])), np.arange(len(pairs))
    )
    report.print_row(
        spacing,
        report.format_speedup([seconds for _, seconds in exact], [seconds for _, seconds in spaced]),
        by_token.show(),
        estimate(rank_correlation, means).show(),
        estimate(np.mean, means[:, 1] - means[:, 0]).show(signed=True),
    )


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODELS["en"])
    parser.add_argument("--texts", type=int, default=8, help="from each of the three corpora")
    arguments = parser.parse_args()
    report.print_environment()
    model = resources_of(maskwright.load(arguments.model, device="cpu", speed="exact")).model
    results, draw = {spacing: [] for spacing in (None, *SPACINGS)}, random.Random(0)
    for tokens in sample_texts(arguments.data, model, arguments.texts):
        positions = range(draw.randrange(SPACINGS[0]), len(tokens), SPACINGS[0])
        for spacing, own in results.items():
            own.append(measure(model.backbone, tokens, spacing, positions))
    print(f"{len(results[None])} texts, {sum(len(values) for values, _ in results[None])} tokens")
    report.print_header("Spacing", "Speed", "Rank correlation of tokens", "Of their means", "Change, nats a token")
    for spacing in SPACINGS:
        print_spacing(spacing, results[None], results[spacing])


if __name__ == "__main__":
    main()
