"""DiscoEval's three probes (Chen, Chu and Gimpel 2019): classifiers on frozen vectors [rows, sentences, width]."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

_INVERSE_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)
_HIDDEN, _EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 2000, 8, 100, 1e-3


def sentence_position(vectors, labels):
    """Where among five does the first sentence belong?"""
    return _joined(vectors[:, :1], vectors[:, :1] - vectors[:, 1:]), labels


def sentence_order(vectors, labels):
    """Are two sentences in order? Each pair is asked in both orders."""
    both = np.concatenate([vectors, vectors[:, ::-1]])
    return _joined(both, both[:, :1] - both[:, 1:]), np.concatenate([labels, 1 - labels])


def coherence(vectors, labels):
    """Are six sentences from one passage?"""
    return _joined(vectors), labels


def _joined(*parts):
    return np.concatenate(parts, 1).reshape(len(parts[0]), -1)


def _linear(features, labels, others):
    """For each penalty, the predictions for each of `others`."""
    for c in _INVERSE_PENALTIES:
        model = LogisticRegression(C=c, max_iter=300).fit(features, labels)
        yield [model.predict(own) for own in others]


def _hidden_layer(features, labels, others):
    """After each epoch, the predictions for each of `others`."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(features.shape[1], _HIDDEN), nn.Sigmoid(), nn.Linear(_HIDDEN, 2))
    optimiser = torch.optim.Adam(model.parameters(), _LEARNING_RATE, fused=True)
    features, labels = torch.tensor(features), torch.tensor(labels)
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(labels)).split(_BATCH_SIZE):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(features[batch]), labels[batch]).backward()
            optimiser.step()
        yield [model(torch.tensor(own)).argmax(1).numpy() for own in others]


PROBES = {"sp": (sentence_position, _linear), "bso": (sentence_order, _linear), "dc": (coherence, _hidden_layer)}


def run_probe(name, train, validation, test):
    """Each split is (vectors, labels). Returns each test row's accuracy, for the classifier that validates best."""
    features_of, classifiers = PROBES[name]
    centre, spread = train[0].mean((0, 1)), train[0].std((0, 1)) + 1e-6
    fitted, tuned, tested = (
        features_of((vectors - centre) / spread, labels) for vectors, labels in (train, validation, test)
    )
    _, best = max(classifiers(*fitted, [tuned[0], tested[0]]), key=lambda found: (found[0] == tuned[1]).mean())
    return (best == tested[1]).reshape(-1, len(test[1])).mean(0)
