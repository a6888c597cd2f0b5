"""Find identifiers with stock Presidio. `launch.presidio` runs this, with JSON on standard input and output."""

import json
import sys

import tldextract
from presidio_analyzer import AnalyzerEngine

tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # or the e-mail check downloads a list
engine = AnalyzerEngine()
found = (engine.analyze(text, language="en") for text in json.load(sys.stdin))
json.dump([[{"start": each.start, "end": each.end} for each in own] for own in found], sys.stdout)
