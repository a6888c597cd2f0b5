"""The three uses that Micheletti et al. make of a synthetic corpus.

Each turns the sample's texts into a table with a row for each test item, and has a trivial baseline's table to beat.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.eval.baselines import constant_label, look_up
from maskwright.eval.learners import BATCH_SIZE, Learner, batches, seeded
from maskwright.eval.metrics.intervals import Statistic, estimate, gap, ratio
from maskwright.eval.metrics.predictions import f1, matches, mean_auc
from maskwright.eval.study.corpora import StudyCorpus
from maskwright.eval.study.plan import Plan
from maskwright.io.records import Record
from maskwright.model.encoder import Encoder
from maskwright.result import Span
from maskwright.text.classes import Label, LabelScheme


def _auc(rows: np.ndarray) -> float:
    return mean_auc(*np.split(rows[:, 3:], 2, axis=1))


# For each use: its measures, the paper's first, each in percent.
MEASURES: dict[str, dict[str, Statistic]] = {
    "tagging": {"F1": f1},
    "multi-label": {"Micro F1": f1, "Mean AUC": _auc},
    "authorship": {
        "Still accepted": lambda rows: 100 * ratio(np.column_stack([rows[:, 3] * rows[:, 2], rows[:, 2]])),
        "Accuracy": lambda rows: float(50 * (rows[:, 0].mean() + 1 - rows[:, 1].mean())),
    },
}
# A verifier that accepts all pairs would still accept all, so that measure stands or falls with accuracy.
CHECKED_BY = {"Still accepted": "Accuracy"}


class Use(Protocol):
    def judge(self, texts: Sequence[str]) -> np.ndarray: ...

    def trivial(self) -> np.ndarray: ...

    def note(self) -> tuple[str, bool]:
        """How it judges, and whether what it takes for the truth can be trusted."""
        ...


class Tagging:
    """A teacher tags the texts. A student learns from that, and is scored on real texts against the teacher."""

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._corpus, self._student = corpus, Learner(encoder, plan.learner_steps, plan.seed)
        self._held_out, self._rows = corpus.teacher[::10], [row for i, row in enumerate(corpus.teacher) if i % 10]
        self._teacher = Learner(encoder, plan.teacher_steps, plan.seed).tagger(self._rows)
        self._test = [row.text for row in corpus.test]
        self._truth = self._teacher(self._test)

    def judge(self, texts: Sequence[str]) -> np.ndarray:
        return matches(self._student.tagger(self._tagged(texts))(self._test), self._truth)

    def trivial(self) -> np.ndarray:
        return matches(look_up(self._tagged([row.text for row in self._corpus.sample]), self._test), self._truth)

    def note(self) -> tuple[str, bool]:
        texts, spans = [row.text for row in self._held_out], [row.spans for row in self._held_out]
        taught, looked_up = matches(self._teacher(texts), spans), matches(look_up(self._rows, texts), spans)
        trusted = gap(f1, [taught], [looked_up]).low > 0
        return (
            f"On {len(texts)} held-out rows of its own corpus, the teacher's F1 is {estimate(f1, taught).show(1)}, "
            f"which {'beats' if trusted else 'does not beat'} looking up its known mentions ({f1(looked_up):.1f}). "
            "The student's trivial baseline looks up the mentions of the real texts."
        ), trusted

    def _tagged(self, texts: Sequence[str]) -> list[Record]:
        found: list[list[Span]] = self._teacher(texts)
        return [Record(text, tuple(spans)) for text, spans in zip(texts, found, strict=True)]


class MultiLabel:
    """A BiLSTM learns the sample's tags. It reads a frozen encoder's states, as so few texts cannot teach it words."""

    _WIDTH, _EPOCHS, _SEEDS = 64, 6, 3
    _THRESHOLD = 0.25  # for F1 the best threshold is half of the F1 that can be had (Lipton et al. 2014)

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._encoder, self._seed = encoder, plan.seed
        self._labels, self._truth = ([row.label for row in rows] for rows in (corpus.sample, corpus.test))
        self._scheme = LabelScheme([*self._labels, *self._truth])
        self._test = self._states([row.text for row in corpus.test])

    def judge(self, texts: Sequence[str]) -> np.ndarray:
        states = self._states(texts)
        scores = np.mean([self._fit(states, self._seed + run) for run in range(self._SEEDS)], axis=0)
        classes = np.array(self._scheme.classes)
        return self._table([tuple(classes[row > self._THRESHOLD]) for row in scores], scores)

    def trivial(self) -> np.ndarray:
        scores = np.zeros((len(self._truth), len(self._scheme.classes)))
        return self._table([constant_label(self._labels)] * len(self._truth), scores)

    def note(self) -> tuple[str, bool]:
        tags = ", ".join(self._scheme.classes)
        return f"The tags are {tags}. The trivial baseline gives every text the same ones.", True

    def _table(self, predicted: Sequence[Label], scores: np.ndarray) -> np.ndarray:
        truth = [self._scheme.targets(label) for label in self._truth]
        return np.column_stack([matches(predicted, self._truth), scores, truth])

    def _states(self, texts: Sequence[str]) -> list[Tensor]:
        encoder = self._encoder
        return encoder.states([encoder.encode(text)["input_ids"][: encoder.frame.window] for text in texts])

    def _fit(self, states: Sequence[Tensor], seed: int) -> np.ndarray:
        device = states[0].device
        targets = torch.tensor([self._scheme.targets(label) for label in self._labels], device=device)
        with seeded(seed):
            # One for each direction, so that padding comes last in both. Packed rows are far slower on a CPU.
            lstms = torch.nn.ModuleList(torch.nn.LSTM(states[0].shape[1], self._WIDTH) for _ in range(2)).to(device)
            head = torch.nn.Linear(2 * self._WIDTH, targets.shape[1]).to(device)
            head.bias.data = targets.mean(0).logit(0.01)

            def logits(rows: Sequence[Tensor]) -> Tensor:
                shares = pad_sequence([row.new_full((len(row), 1), 1 / len(row)) for row in rows])
                ways = pad_sequence(list(rows)), pad_sequence([row.flip(0) for row in rows])
                read = torch.cat([lstm(way)[0] for lstm, way in zip(lstms, ways, strict=True)], dim=2)
                pooled: Tensor = head((read * shares).sum(0))
                return pooled

            optimizer = torch.optim.Adam([*lstms.parameters(), *head.parameters()], 1e-3)
            for batch in batches([len(row) for row in states], -(-self._EPOCHS * len(states) // BATCH_SIZE)):
                rows = [torch.nn.functional.dropout(states[index], 0.3) for index in batch]
                torch.nn.functional.binary_cross_entropy_with_logits(logits(rows), targets[batch]).backward()
                optimizer.step()
                optimizer.zero_grad()
        with torch.no_grad():
            return logits(self._test).sigmoid().cpu().numpy()


class Authorship:
    """A verifier, trained on real pairs, sees each text beside real ones by the same author and by others.

    A row has the shares accepted: of the same author's pairs, of the others, of the same author's before
    rewriting, and of just those after it.
    """

    _PAIRS = 4000
    _PARTNERS = 10

    def __init__(self, corpus: StudyCorpus, plan: Plan, encoder: Encoder) -> None:
        self._corpus, draw = corpus, np.random.default_rng(plan.seed)
        length = int(np.mean([len(row.text) for row in corpus.sample]))
        rows = [row._replace(text=row.text[:length]) for row in corpus.rest if row.label]
        texts = [row.text for row in rows]
        self._views = [
            TfidfVectorizer(analyzer="char", ngram_range=(n, n), lowercase=False, sublinear_tf=True).fit(texts)
            for n in (2, 3, 4)
        ]
        chosen = [rows[index] for index in draw.permutation(len(rows))[: self._PAIRS // 2]]
        same, other = self._partners(chosen, rows, 1, draw)
        pairs = [(row.text, found[0]) for side in (same, other) for row, found in zip(chosen, side, strict=True)]
        self._model = LogisticRegression(C=100).fit(self._features(pairs), [1] * len(chosen) + [0] * len(chosen))
        self._same, self._other = self._partners(corpus.sample, corpus.test, self._PARTNERS, draw)

    def judge(self, texts: Sequence[str]) -> np.ndarray:
        same, other = self._accepts(texts, self._same), self._accepts(texts, self._other)
        before = self._before.mean(1)
        still = (same * self._before).mean(1) / np.maximum(before, 1e-9)
        return np.column_stack([same.mean(1), other.mean(1), before, still])

    def trivial(self) -> np.ndarray:
        return np.ones((len(self._corpus.sample), 4))

    def note(self) -> tuple[str, bool]:
        return (
            f"Each text is paired with {self._PARTNERS} real ones by its author, and as many by others. "
            "The trivial baseline accepts every pair."
        ), True

    @cached_property
    def _before(self) -> np.ndarray:
        return self._accepts([row.text for row in self._corpus.sample], self._same)

    def _accepts(self, texts: Sequence[str], partners: Sequence[Sequence[str]]) -> np.ndarray:
        pairs = [(text, partner) for text, found in zip(texts, partners, strict=True) for partner in found]
        accepted: np.ndarray = self._model.predict(self._features(pairs))
        return accepted.reshape(len(texts), -1)

    def _features(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        places = {text: index for index, text in enumerate(texts)}
        left, right = ([places[text] for text in side] for side in zip(*pairs, strict=True))
        tables = (view.transform(texts) for view in self._views)
        return np.column_stack([table[left].multiply(table[right]).sum(1).A1 for table in tables])

    @staticmethod
    def _partners(
        rows: Sequence[Record], pool: Sequence[Record], count: int, draw: np.random.Generator
    ) -> tuple[list[list[str]], list[list[str]]]:
        by_author = defaultdict(list)
        for row in pool:
            by_author[row.label].append(row.text)

        def drawn(texts: Sequence[str]) -> list[str]:
            return [texts[index] for index in np.resize(draw.permutation(len(texts)), count).tolist()]

        same = [drawn([text for text in by_author[row.label] if text != row.text] or [row.text]) for row in rows]
        return same, [drawn([other.text for other in pool if other.label != row.label]) for row in rows]


USES: dict[str, Callable[[StudyCorpus, Plan, Encoder], Use]] = {
    "tagging": Tagging,
    "multi-label": MultiLabel,
    "authorship": Authorship,
}
