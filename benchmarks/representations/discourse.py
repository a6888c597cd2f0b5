"""DiscoEval's probes on the vectors of an encoder, before and after `train encoder --objective discourse`."""

from functools import partial

import numpy as np
import torch

from benchmarks.common import commands, report
from benchmarks.common.data import read_split
from benchmarks.representations.probes import PROBES, run_probe
from benchmarks.representations.vectors import BASE_MODEL, embed, train_encoder
from maskwright.eval.metrics.intervals import mean_of_means
from maskwright.model.encoder import Encoder
from maskwright.model.hardware import fastest_precision
from maskwright.model.linear import use_fast_linears
from maskwright.model.sentences import mean_state, pooled

SPLITS = "train", "validation", "test"


def untrained_vectors(model, path, texts):
    """[texts, 2, width]: the vector that `embed` gives, and the paper's for BERT, from one pass."""

    def both(layers, present):
        return torch.stack([mean_state(layers, present), torch.stack(layers)[:, :, 0].float().mean(0)], 1)

    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    if not path.exists():
        encoder = Encoder(model, "cpu")
        use_fast_linears(encoder.model, fastest_precision(torch.device("cpu")))
        np.save(path, pooled(encoder, [encoder.encode(text.strip())["input_ids"] for text in numbers], both).numpy())
    return np.load(path)[[numbers[text] for text in texts]]


def accuracies(data, vectors_of, final):
    """For each probe, the accuracy on each row of the split `final`. `vectors_of` takes a name and texts."""

    def split(probe, name):
        rows = read_split(data, f"discoeval_{probe}/{name}")
        vectors = vectors_of(f"{probe}-{name}", [text for row in rows for text in row["sentences"]])
        return vectors.reshape(len(rows), -1, vectors.shape[-1]), np.array([row["label"] for row in rows])

    return [100 * run_probe(probe, *map(partial(split, probe), (*SPLITS[:2], final))) for probe in PROBES]


def cells(scores, signed=False):
    return [mean_of_means(own).show(1, signed) for own in (*([one] for one in scores), scores)]


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--model", default=BASE_MODEL, help="the encoder to start from")
    parser.add_argument("--steps", type=int, default=500, help="training steps")
    parser.add_argument("--split", default="test", help="the split to score; use validation for tuning")
    arguments = parser.parse_args()
    data, work = arguments.data, arguments.work
    report.print_environment()
    work.mkdir(exist_ok=True)
    flags = "--objective", "discourse", "--model", arguments.model, "--max-steps", arguments.steps
    trained = train_encoder(work / "discourse", data / "wikipedia/train.jsonl.gz", *flags)

    def untrained(pooling, name, texts):
        return untrained_vectors(arguments.model, work / f"untrained-{name}.npy", texts)[:, pooling]

    encoders = {
        "Trained": lambda name, texts: embed(trained, texts, work / f"trained-{name}"),
        "Untrained": partial(untrained, 0),
        "Untrained, first token over all layers": partial(untrained, 1),
    }
    scores = {name: accuracies(data, vectors_of, arguments.split) for name, vectors_of in encoders.items()}
    report.print_header("Vectors", "Position", "Order", "Coherence", "Mean")
    for name, own in scores.items():
        report.print_row(name, *cells(own))
    for name in list(scores)[1:]:
        gaps = [ours - theirs for ours, theirs in zip(scores["Trained"], scores[name], strict=True)]
        report.print_row(f"Gap to: {name}", *cells(gaps, signed=True))
    print(f"\nTraining took {commands.training_record(trained)['outcome']['minutes']:.0f} minutes.")


if __name__ == "__main__":
    main()
