"""Whether a name in a post or on a sign becomes a tag, and what tagging costs. From the checkout:

python -m benchmarks.tags SPLIT --data DIR [--weights FOLDER]
"""

import argparse
import io
import statistics
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw

from deadpan.inference.backbones import quieten_transformers
from deadpan.inference.embedder import Embedder
from deadpan.inference.engine import Engine
from deadpan.inference.pictures import decode
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal, TagsRequest
from deadpan.training.recipe import read_json_lines

CASES = Path(__file__).parent / "quality"


def with_sign(photo: Path, words: str) -> bytes:
    picture = Image.open(photo).convert("RGB")
    draw, (width, height) = ImageDraw.Draw(picture), picture.size
    draw.rectangle((width * 0.15, height * 0.15, width * 0.85, height * 0.65), "darkgreen", "white", 4)
    lines, size = textwrap.fill(words, 16), min(width, height * 1.3) / 15
    draw.multiline_text((width / 2, height * 0.4), lines, "white", anchor="mm", align="center", font_size=size)
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def main(split: str, data: Path, weights: str) -> None:
    settings, cases = ModelSettings(weights=weights), read_json_lines(CASES / f"names-{split}.jsonl")
    engine, named = Engine(settings), 0
    for case in cases:
        photo = with_sign(data / case["photo"], case["sign"]) if "sign" in case else (data / case["photo"]).read_bytes()
        [tags] = engine.answer([TagsRequest([photo], case["text"])])
        is_named = not isinstance(tags, Refusal) and f"#{case['tag']}".lower() in [str(tag).lower() for tag in tags]
        named += is_named
        print("named " if is_named else "missed", case.get("sign") or case["text"], tags)
    print(f"{named} of {len(cases)} get their name as a tag")

    embedder, rows = Embedder(settings.embedder, Runtime.choose()), []
    for case in cases:
        photo = (data / case["photo"]).read_bytes()
        if not engine.eyes.look([photo])[0].has_words:
            row = [milliseconds(embedder.survey, [decode(photo)])]
            for text in ("", case["text"]):
                engine.eyes.looks.clear()
                row.append(milliseconds(engine.answer, [TagsRequest([photo], text)]))
            rows.append(row)
    for name, times in zip(
        ("the bare picture pass", "tags", "tags, with a post"), zip(*rows, strict=True), strict=True
    ):
        print(f"{name}: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--weights", default="")
    quieten_transformers()
    main(**vars(parser.parse_args()))
