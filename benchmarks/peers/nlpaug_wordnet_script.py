"""Rewrite texts with nlpaug's WordNet synonyms. `launch.nlpaug_wordnet` runs this, with JSON in and out."""

import json
import random
import sys

import numpy as np
from nlpaug.augmenter.word import SynonymAug

request = json.load(sys.stdin)
random.seed(0)
np.random.seed(0)
json.dump(SynonymAug(aug_max=None, aug_p=request["share"]).augment(request["texts"]), sys.stdout)
