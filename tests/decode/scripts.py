"""Scripted models and settings that the tests of decoding share."""

import random

from maskwright.config.decoding import DecodeSettings
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import make_policy
from tests.scripted import Scripted, task

SEARCHES = [{"policy": "path-selection"}, {"policy": "path-selection", "search": "exact"}, {"policy": "token-beam"}]
CONFIDENCE = [0.5, 0.9, 0.3, 0.7, 0.6, 0.8]


def fixed(tokens, position):
    return {position % 9 + 1: CONFIDENCE[position % 6]}


def contextual(tokens, position):
    draw = random.Random(repr((tokens, position)))
    return {draw.randint(1, 9): draw.uniform(0.2, 0.9)}


def decoder(backbone, picker=None, **options):
    settings = DecodeSettings(**options)
    return Decoder(backbone, make_policy(settings), picker or Picker(), settings.refine)


def orders(tokens, script=fixed, **options):
    return [entry.order for entry in decoder(Scripted(script), **options).decode([task(tokens)])[0].written]
