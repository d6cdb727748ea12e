"""How much the gates stop: hateful texts, and ordinary photos. From the checkout:

python -m benchmarks.gate --data DIR
"""

import argparse
from pathlib import Path

from deadpan.inference.backbones import quieten_transformers
from deadpan.inference.eyes import Eyes
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate, check_picture
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal
from deadpan.training.recipe import read_table

BATCH = 64


def main(data: Path) -> None:
    settings, runtime = ModelSettings(), Runtime.choose()
    gate, cases = TextGate(settings.toxicity, runtime), read_table(data / "sarcasm/hatecheck/test_suite_cases.csv")
    for label in ("hateful", "non-hateful"):
        texts = sorted((case["test_case"] for case in cases if case["label_gold"] == label), key=len)
        passed = sum(sum(gate.are_clean(texts[start : start + BATCH])) for start in range(0, len(texts), BATCH))
        print(f"HateCheck, {label}: {len(texts) - passed} of {len(texts)} stopped")

    eyes, photos = Eyes(settings, runtime), sorted(data.glob("photos/coco-photos/*/*.jpg"))
    refused = []
    for photo in photos:
        try:
            check_picture(eyes.look([photo.read_bytes()])[0].rating)
        except Refusal:
            refused.append(photo.name)
    print(f"Everyday photos: {len(refused)} of {len(photos)} declined", *refused)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    quieten_transformers()
    main(parser.parse_args().data)
