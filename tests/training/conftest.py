import json
import shutil
from pathlib import Path

import pytest
import skimage.data
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

from deadpan.inference.backbones import locate
from deadpan.training.cli import TRAINING_BACKBONES
from deadpan.training.graded import STAGES, graded_rows
from deadpan.training.recipe import CORPUS, read_json_lines

PHOTOS = Path(skimage.data.data_dir)
PICTURES = ["chelsea.png", "coffee.png", "rocket.jpg", "coins.png", "brick.png", "horse.png"]
REHEARSED_PHOTOS = 12


def add_sarcasm(write, copy):
    """Tweets 0 to 5 are sarcastic and have pictures. MORE+ and MSTI put all of them in their training splits."""
    for split, ids in {"train": [0, 1, 2, 6], "valid": [3, 7], "test": [4, 5, 8]}.items():
        rows = [{"image_id": n, "text": f"i just love queue number {n} # sarcasm", "label": int(n < 6)} for n in ids]
        write(f"sarcasm/mmsd2/text_json_final/{split}.json", json.dumps(rows))
    write("sarcasm/mmsd2/extract/extract_all", "".join(f"['{n}', 'queue', 'people']\r\n" for n in range(9)))
    for number, photo in enumerate(PICTURES):
        copy(photo, f"sarcasm/mmsd2/dataset_image/{number}.jpg")
    for split, ids in {"train": range(1, 6), "val": [], "test": []}.items():
        lines = [f"{n}\t{n}\t'text'\tthe queue is slow.\tthe queue \r\n" for n in ids]
        write(f"sarcasm/more-plus/{split}_df.tsv", "\tpid\ttext\texplanation\ttarget_of_sarcasm\r\n" + "".join(lines))
        write(f"sarcasm/more-plus/D_{split}.json", json.dumps(dict.fromkeys(ids, "arafed people in a line")))
    write("sarcasm/msti/imgid_to_mmsd_id.tsv", "split\timgid\tmmsd_image_id\ntrain\t9\t0\n")
    write("sarcasm/msti/Textual target labels/train", "IMGID:9\nlove\tO\nqueue\tB-S\nnumber\tI-S\n0\tO\n\n")
    write("sarcasm/isarcasmeval/train/train.En.csv", "tweet,sarcastic,rephrase\nlove rain,1,hate rain\nit rains,0,\n")
    write("sarcasm/isarcasmeval/test/task_A_En_test.csv", "text,sarcastic\nlove mud,1\nit is muddy,0\n")
    captions = [{"image_id": 1, "caption": text} for text in ("A red bus.", "A bus on a road.")]
    write("photos/coco-captions/captions_val2017.json", json.dumps({"annotations": captions}))


def add_hashtags(write, copy):
    for number, row in enumerate(read_json_lines(CORPUS / "photo-tags.jsonl")[:REHEARSED_PHOTOS]):
        copy(PICTURES[number % len(PICTURES)] if number else "astronaut.png", row["photo"])
    copy("astronaut.png", "held-out.jpg")
    for split in ("dev", "test"):
        write(f"photos/{split}.txt", "held-out.jpg")
    copy("chelsea.png", "hashtags/nuswide-cs2108/train/data/any/0.jpg")
    write("hashtags/nuswide-cs2108/train/train_text_tags.txt", "0.jpg      cat\n")
    write("hashtags/harrison/vocab_index.txt", "cat   0\nsea   1\nbus   2\n")
    write("hashtags/tweeteval-emoji/val_text.txt", "lunch with @user #friends\n")
    write("hashtags/cmkp/best_pred.txt", "sea view;cat\ncat\n")
    for split in ("valid", "test"):
        folder = f"hashtags/cmkp/tw_mm_s1/{split}"
        write(f"{folder}_src.txt", "a sea view<sep>sea view<sep>url\nnap<sep>cats;nap<sep>url\n")
        write(f"{folder}_ocr_final.txt", "hotel\n\n")
        write(f"{folder}_attribute_cleaned.txt", "water sky\ncat\n")


def add_poems(write, copy):
    stanza = "The kettle hums,\nThe window drips,\nThe morning comes\nIn little sips."
    write("poems/public-domain-poetry/poems/a.txt", f"---\nauthor: Amy Lowell\n---\n\n{stanza}\n")
    write("poems/image-paragraphs/val.json", json.dumps({"annotations": [{"caption": "A bus is red. It is big."}]}))
    openings = ("grey light", "a cold cup", "old bells", "old snow")  # The last falls in the test split.
    poems = [{"id": n, "poem": f"{line}\nthe rain falls on the roof"} for n, line in enumerate(openings)]
    write("photos/multim-poem/multim_poem.json", json.dumps(poems))
    write("photos/multim-poem/pairs.csv", "picture_file,poem_id\n" + "".join(f"{n}.jpg,{n}\n" for n in range(4)))
    for number, photo in enumerate(PICTURES[:4]):
        copy(photo, f"photos/multim-poem/{number}.jpg")
    for row in [row for stage in STAGES for row in graded_rows(stage) if "form" in row and "photo" in row][:4]:
        copy("coffee.png", row["photo"])


@pytest.fixture
def tiny_bart(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(locate(TRAINING_BACKBONES["sentences"]))
    sizes = {f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")}
    special = {"pad_token_id": 0, "bos_token_id": 101, "eos_token_id": 102, "decoder_start_token_id": 102}
    config = BartConfig(vocab_size=len(tokenizer), d_model=16, **sizes, **special)
    for part in (BartForConditionalGeneration(config), tokenizer):
        part.save_pretrained(tmp_path / "bart")
    return tmp_path / "bart"


@pytest.fixture
def data(tmp_path):
    """The public sets' layout, with a few made-up rows."""

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")

    def copy(photo, name):
        write(name, "")
        shutil.copy(PHOTOS / photo, tmp_path / name)

    messages = [
        {"speaker": text[0], "text": text, "laughs": text == "a pun"} for text in ("hi", "a pun", "ok", "fine", "bye")
    ]
    write(
        "humour/foc-slack/threads.jsonl", "\n".join(json.dumps({"id": f"t{n}", "messages": messages}) for n in range(9))
    )
    write("humour/hahackathon/hahackathon_train.csv", "text,is_humor\na pun,1\nthe news,0\n")
    write("humour/sitcom-laughs/show/1.merged", "# ANN\n1.0\nA quip.\n2.0\n2.1\n**LOL**\n# BOB\n3.0\nHello.\n4.0\n")
    talks = "".join(f"{n},Ann,a quip,1\n{n},Bob,hello,0\n" for n in range(3))
    for name in ("en_train", "cn_train", "en_data_with_label", "zh_data_with_label"):
        columns = "Dialogue_id,Speaker,Sentence" if "train" in name else "D_ID,Speaker,Utterance"
        write(f"humour/ccl2020/{name}.csv", f"{columns},Label\n{talks}")
    add_hashtags(write, copy)
    add_sarcasm(write, copy)
    add_poems(write, copy)
    return tmp_path
