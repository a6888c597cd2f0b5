"""The three downstream tasks of Micheletti et al. The key `use` of a study's corpus chooses one."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, dropout
from torch.nn.utils.rnn import pad_sequence

from maskwright.config.training import TrainSettings
from maskwright.eval.learners import BATCH_SIZE, Learner, train
from maskwright.eval.metrics.intervals import Statistic, estimate, gap, ratio
from maskwright.eval.metrics.predictions import constant_label, dictionary_tags, f1, matches, mean_auc
from maskwright.eval.study.corpora import StudyCorpus
from maskwright.eval.study.plan import Plan
from maskwright.io.records import Record
from maskwright.model.encoder import Encoder
from maskwright.text.classes import Label, LabelScheme
from maskwright.train.examples import Example
from maskwright.train.objective import Objective


def _auc(rows: np.ndarray) -> float:
    return mean_auc(*np.split(rows[:, 3:], 2, axis=1))


# Each task's measures, in percent. The first is the one that the paper reports.
MEASURES: dict[str, dict[str, Statistic]] = {
    "tagging": {"F1": f1},
    "multi-label": {"Micro F1": f1, "Mean AUC": _auc},
    "authorship": {
        "Still accepted": lambda rows: 100 * ratio(np.column_stack([rows[:, 3] * rows[:, 2], rows[:, 2]])),
        "Accuracy": lambda rows: float(50 * (rows[:, 0].mean() + 1 - rows[:, 1].mean())),
    },
}
# A verifier that accepts every pair scores 100 on "Still accepted", so its reliability is checked by accuracy.
CHECKED_BY = {"Still accepted": "Accuracy"}


class DownstreamTask(Protocol):
    """`evaluate` scores a version of the sample's texts, and `baseline` a trivial predictor: a row for each item."""

    note: str  # describes the method in the results
    trusted: bool  # whether the labels that it scores against are reliable

    def evaluate(self, texts: Sequence[str]) -> np.ndarray: ...

    def baseline(self) -> np.ndarray: ...


class Tagging:
    """A teacher tags the texts and a student learns those tags. On real texts, the teacher's tags are the truth."""

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._corpus, self._student = corpus, Learner(encoder, plan.learner_steps, plan.seed)
        held_out, rows = corpus.teacher[::10], [row for i, row in enumerate(corpus.teacher) if i % 10]
        self._teacher = Learner(encoder, plan.teacher_steps, plan.seed).tagger(rows)
        self._test = [row.text for row in corpus.test]
        self._truth = self._teacher(self._test)
        texts, spans = [row.text for row in held_out], [row.spans for row in held_out]
        by_teacher, by_lookup = matches(self._teacher(texts), spans), matches(dictionary_tags(rows, texts), spans)
        self.trusted = gap(f1, [by_teacher], [by_lookup]).low > 0
        self.note = (
            f"On {len(texts)} held-out rows of its own corpus, the teacher's F1 is {estimate(f1, by_teacher).show(1)}, "
            f"which {'beats' if self.trusted else 'does not beat'} looking up its known mentions ({f1(by_lookup):.1f})."
            " The student's trivial baseline looks up the mentions of the real texts."
        )

    def evaluate(self, texts: Sequence[str]) -> np.ndarray:
        return matches(self._student.tagger(self._tagged(texts))(self._test), self._truth)

    def baseline(self) -> np.ndarray:
        tagged = self._tagged([row.text for row in self._corpus.sample])
        return matches(dictionary_tags(tagged, self._test), self._truth)

    def _tagged(self, texts: Sequence[str]) -> list[Record]:
        return [Record(text, tuple(spans)) for text, spans in zip(texts, self._teacher(texts), strict=True)]


class _BiLstm(Objective):
    """Multi-label classification from a row's `states`, by the mean of a BiLSTM's outputs."""

    size = staticmethod(lambda item: len(item["states"]))

    def __init__(self, inputs: int, targets: Tensor, width: int = 64) -> None:
        # One LSTM for each direction, so that padding comes last in both. Packing is far slower on a CPU.
        lstms = torch.nn.ModuleList(torch.nn.LSTM(inputs, width) for _ in range(2))
        self.model = torch.nn.ModuleDict({"lstms": lstms, "head": torch.nn.Linear(2 * width, targets.shape[1])})
        self.model.to(targets.device).head.bias.data = targets.mean(0).logit(0.01)

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        return {"states": [row["states"] for row in examples], "labels": torch.stack([r["labels"] for r in examples])}

    def loss(self, model: Any, batch: dict[str, Any]) -> dict[str, Tensor]:
        logits = self.logits([dropout(row, 0.3) for row in batch["states"]])
        return {"loss": binary_cross_entropy_with_logits(logits, batch["labels"])}

    def logits(self, rows: list[Tensor]) -> Any:
        weights = pad_sequence([row.new_full((len(row), 1), 1 / len(row)) for row in rows])
        directions = pad_sequence(rows), pad_sequence([row.flip(0) for row in rows])
        outputs = torch.cat([lstm(way)[0] for lstm, way in zip(self.model.lstms, directions, strict=True)], dim=2)
        return self.model.head((outputs * weights).sum(0))


class MultiLabel:
    """A BiLSTM learns the sample's labels from a frozen encoder's states: too few texts to learn embeddings from."""

    _EPOCHS, _SEEDS, _LEARNING_RATE = 6, 3, 2e-3
    _THRESHOLD = 0.25  # for F1 the best threshold is half of the best attainable F1 (Lipton et al. 2014)

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._encoder, self._seed = encoder, plan.seed
        self._labels, self._truth = ([row.label for row in rows] for rows in (corpus.sample, corpus.test))
        self._scheme = LabelScheme([*self._labels, *self._truth])
        self._test = self._states([row.text for row in corpus.test])
        tags = ", ".join(self._scheme.classes)
        self.note, self.trusted = f"The tags are {tags}. The trivial baseline gives every text the same ones.", True

    def evaluate(self, texts: Sequence[str]) -> np.ndarray:
        states = self._states(texts)
        scores = np.mean([self._fit(states, self._seed + run) for run in range(self._SEEDS)], axis=0)
        classes = np.array(self._scheme.classes)
        return self._table([tuple(classes[row > self._THRESHOLD]) for row in scores], scores)

    def baseline(self) -> np.ndarray:
        scores = np.zeros((len(self._truth), len(self._scheme.classes)))
        return self._table([constant_label(self._labels)] * len(self._truth), scores)

    def _table(self, predicted: Sequence[Label], scores: np.ndarray) -> np.ndarray:
        """A row has the three counts of `matches`, then a score for each class, then a target for each class."""
        truth = [self._scheme.targets(label) for label in self._truth]
        return np.column_stack([matches(predicted, self._truth), scores, truth])

    def _states(self, texts: Sequence[str]) -> list[Tensor]:
        encoder = self._encoder
        return encoder.states([encoder.encode(text)["input_ids"][: encoder.frame.window] for text in texts])

    def _fit(self, states: Sequence[Tensor], seed: int) -> np.ndarray:
        targets = torch.tensor([self._scheme.targets(label) for label in self._labels], device=states[0].device)
        items = [{"states": row, "labels": labels} for row, labels in zip(states, targets, strict=True)]
        steps = math.ceil(self._EPOCHS * len(items) / BATCH_SIZE)
        settings = TrainSettings(steps, batch_size=BATCH_SIZE, learning_rate=self._LEARNING_RATE, seed=seed % 2**32)
        trained = train(lambda: _BiLstm(states[0].shape[1], targets), items, settings)
        with torch.no_grad():
            return np.asarray(trained.logits(self._test).sigmoid().cpu())


class Authorship:
    """A verifier, trained on real pairs, compares each text with real texts by the same author and by others.

    A row has four acceptance rates: of same-author pairs, of different-author pairs, of same-author pairs before
    rewriting, and of the pairs that were accepted before rewriting.
    """

    _PAIRS = 4000
    _PARTNERS = 10
    trusted = True
    note = (
        f"Each text is paired with {_PARTNERS} real ones by its author, and as many by others. "
        "The trivial baseline accepts every pair."
    )

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._corpus, rng = corpus, np.random.default_rng(plan.seed)
        length = int(np.mean([len(row.text) for row in corpus.sample]))
        rows = [row._replace(text=row.text[:length]) for row in corpus.rest if row.label]
        texts = [row.text for row in rows]
        self._vectorizers = [
            TfidfVectorizer(analyzer="char", ngram_range=(n, n), lowercase=False, sublinear_tf=True).fit(texts)
            for n in (2, 3, 4)
        ]
        chosen = [rows[index] for index in rng.permutation(len(rows))[: self._PAIRS // 2]]
        same, other = self._partners(chosen, rows, 1, rng)
        pairs = [(row.text, found[0]) for side in (same, other) for row, found in zip(chosen, side, strict=True)]
        self._model = LogisticRegression(C=100).fit(self._features(pairs), [1] * len(chosen) + [0] * len(chosen))
        self._same, self._other = self._partners(corpus.sample, corpus.test, self._PARTNERS, rng)
        self._accepted_before = self._accepts([row.text for row in corpus.sample], self._same)

    def evaluate(self, texts: Sequence[str]) -> np.ndarray:
        same, other = self._accepts(texts, self._same), self._accepts(texts, self._other)
        before = self._accepted_before.mean(1)
        still = (same * self._accepted_before).mean(1) / np.maximum(before, 1e-9)
        return np.column_stack([same.mean(1), other.mean(1), before, still])

    def baseline(self) -> np.ndarray:
        return np.ones((len(self._corpus.sample), 4))

    def _accepts(self, texts: Sequence[str], partners: Sequence[Sequence[str]]) -> np.ndarray:
        pairs = [(text, partner) for text, found in zip(texts, partners, strict=True) for partner in found]
        accepted: np.ndarray = self._model.predict(self._features(pairs))
        return accepted.reshape(len(texts), -1)

    def _features(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        places = {text: index for index, text in enumerate(texts)}
        left, right = ([places[text] for text in side] for side in zip(*pairs, strict=True))
        tables = (vectorizer.transform(texts) for vectorizer in self._vectorizers)
        return np.column_stack([table[left].multiply(table[right]).sum(1).A1 for table in tables])

    @staticmethod
    def _partners(
        rows: Sequence[Record], pool: Sequence[Record], count: int, rng: np.random.Generator
    ) -> tuple[list[list[str]], list[list[str]]]:
        """For each row, `count` texts of the pool by its author, and as many by other authors."""
        by_author = defaultdict(list)
        for row in pool:
            by_author[row.label].append(row.text)

        def sample(texts: Sequence[str]) -> list[str]:
            return [texts[index] for index in np.resize(rng.permutation(len(texts)), count).tolist()]

        same = [sample([text for text in by_author[row.label] if text != row.text] or [row.text]) for row in rows]
        return same, [sample([other.text for other in pool if other.label != row.label]) for row in rows]


TASKS: dict[str, Callable[[StudyCorpus, Plan, Encoder], DownstreamTask]] = {
    "tagging": Tagging,
    "multi-label": MultiLabel,
    "authorship": Authorship,
}
