"""Print each row of a corpus above its synthetic rows, with mentions marked from each row's own offsets."""

import json
import sys
from pathlib import Path


def marked(row):
    text = row["text"]
    for span in sorted(row["entities"], key=lambda span: -span["start"]):
        text = f"{text[: span['start']]}[{text[span['start'] : span['end']]}]({span['label']}){text[span['end'] :]}"
    return text


originals, synthetic = ([json.loads(line) for line in Path(name).read_bytes().splitlines()] for name in sys.argv[1:])
for original in originals:
    print(f"\nbefore  {marked(original)}")
    for row in synthetic:
        if row["id"] == original["id"]:
            print(f"after   {marked(row)}")
