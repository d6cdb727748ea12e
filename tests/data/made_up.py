"""Invented rows, in the upstreams' layouts."""

import io
import json
import pickle
from zipfile import ZipFile

from PIL import Image


def picture(size=(30, 20), kind="JPEG"):
    Image.new("RGB", size, "teal").save(file := io.BytesIO(), kind, comment=b"taken at home")
    return file.getvalue()


def captions(*ids):
    images = [{"id": id_, "file_name": f"{id_:012}.jpg"} for id_ in ids]
    rows = [{"id": 10 * id_, "image_id": id_, "caption": f"Kettle {id_}."} for id_ in ids]
    return json.dumps({"licenses": [], "images": images, "annotations": rows})


def archive(files):
    with ZipFile(file := io.BytesIO(), "w") as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    return file.getvalue()


def said(time, user, text, thread=None, **reactions):
    name = {"U1": "Mabel Quince", "U2": "Otto Fenn", "U3": "Ida Marsh"}[user]
    message = {"ts": f"{time}.0", "user": user, "text": text, "user_profile": {"real_name": name}}
    message["reactions"] = [{"name": emoji, "users": users} for emoji, users in reactions.items()]
    return message | ({"thread_ts": f"{thread}.0"} if thread else {})


def day(*messages):
    return json.dumps(messages)


TWEET = 900000000000000001  # A float would round it.
REPLY = said(12, "U2", "Mabel, ask Ida Marsh or <@U3> &amp; <@U1>", 10, joy=["U1", "U2"], laughing=["U1", "U3"])
INDEXES = {
    "held-out-photos.txt": "# Ids\ndev photos/coco-photos/val2017 000000000003\ndev photos/text-pictures/memes abc\n"
    "test hashtags/mvsa-single/data 1\ntest photos/multim-poem/images 2\n",
    "multim-poem.txt": "# Ids\n7 -\n5\n",
    "msti.txt": f"- {TWEET} -\n",
}
REPOSITORIES = {
    "bingoyahoo/cs2108assignment1": {
        "ImageData/train/train_text_tags.txt": b"1_1.jpg      caf\xe9 cat\r\n9_9.jpg      lost\r\n",
        "ImageData/train/data/cat/1_1.jpg": picture(),
        "ImageData/train/data/window/1_1.jpg": picture(),
        "ImageData/train/data/cat/2_2.jpg": picture(),
        "ImageData/test/test_text_tags.txt": "3_3.jpg      dog\n",
        "ImageData/test/data/dog/3_3.jpg": picture(),
        "ImageData/test/data/dog/3_3.txt": "0.5",
    },
    "liyunfan1223/multimodal-sentiment-analysis": {
        "data/1.txt": b"\xff soup #lunch",
        "data/1.jpg": picture((512, 128)),
        "data/2.txt": "we are #1 &#x27; in a#b",
        "data/2.jpg": picture(),
        "data/3.txt": "#broken",
        "data/3.jpg": "not a picture",
    },
    "yuewang-cuhk/CMKP": {
        "data/tw_mm_s1/valid_src.txt": "soup<sep>lunch<sep>url\n",
        "data/tw_mm_s1/test_src.txt": "stew<sep>dinner<sep>url\n",
        "sh/sample_pred/best_pred.txt": "dinner\n",
    },
    "minstone/HARRISON-Dataset": {"HARRISON/vocab_index.txt": "soup   0\n"},
    "cardiffnlp/tweeteval": {"datasets/emoji/val_text.txt": "soup #lunch\nwe are #1\n"},
    "Obmutescence/COCO-MINI": {
        "annotations/captions_train2017.json": captions(1, 8),
        "train2017/000000000001.jpg": picture(),
        "val2017/000000000003.jpg": picture(),
    },
    "lizhogn/tiny_coco_dataset": {
        "tiny_coco/annotations/captions_train2017.json": captions(2, 1),
        "tiny_coco/train2017/000000000001.jpg": picture(),
        "tiny_coco/train2017/000000000002.jpg": picture(),
        "tiny_coco/val2017/000000000004.jpg": picture(),
    },
    "opensciencehack/Fork-of-Team-TimSort": {"captions_val2017.json": captions(3, 4, 5)},
    "researchmm/img2poem": {"data/multim_poem.json": '[{"id": 0, "poem": "a kettle\\nsings"}]'},
    "Rohan-Patil-1/Image-to-Poem-Generation-Using-Deep-Generative-Models": {
        f"data/images/{number}.jpg": picture((number, 9)) for number in (5, 6, 7)
    },
    "EliSchwartz/imagenet-sample-images": {"n01_cook's_hat.JPEG": picture(), "README.md": "Hats"},
    "lika85456/meme-ocr": {"memes/abc.png": picture(kind="PNG"), "memes/abc.txt": "HI", "memes/xyz.jpg": picture()},
    "facjure/public-domain-poetry": {
        f"poems/{poet}-Kettle.txt": "---\ntitle: Kettle\n---\nIt sings.\n"
        for poet in ("Amy-Lowell", "D-H-Lawrence", "Sara-Teasdale", "Someone-Living")
    },
    "ZY-Singapore-team/encoder-decoder-im2para": {
        f"coco-caption/annotations/para_captions_{split}.json": captions(6) for split in ("train", "val", "test")
    },
    "JoeYing1019/MMSD2.0": {
        f"data/text_json_final/{split}.json": json.dumps([{"image_id": TWEET + at, "text": "oh good", "label": 1}])
        for at, split in enumerate(("train", "valid", "test"))
    },
    "lvchaoqun-39/MMSD2.0": {f"data/dataset_image/{TWEET}.jpg": picture()},
    "headacheboy/data-of-multimodal-sarcasm-detection": {
        "extract/extract_all": f"['{TWEET - 1}', 'sun']\r\n['{TWEET}', 'rain']\r\n"
    },
    "flamenlp/TURBO": {
        f"Dataset/{name}": content
        for split in ("train", "val", "test")
        for name, content in {
            f"{split}_df.tsv": "\tpid\ttext\r\n0\t1_2\toh good\r\n",
            f"D_{split}.pkl": pickle.dumps({"1_2": f"a wet {split}"}),
        }.items()
    },
    "wjq-learning/MSTI": {
        f"datasets/Textual target labels/{split}": f"IMGID:{at}\nrain\tB-S\n\n"
        for at, split in enumerate(("train", "val", "test"))
    },
    "iabufarha/iSarcasmEval": {"train/train.En.csv": "tweet\nOh good\n", "test/task_A_En_test.csv": "text\nFine\n"},
    "paul-rottger/hatecheck-data": {"test_suite_cases.csv": "test_case\r\nI like soup\r\n"},
    "akkartik/foc-archive": {
        "input/users.json": "[]",
        "input/tools/2020-01-01.json": day(
            said(10, "U1", "<https://example.org|My app> <https://example.org|example.org> <mailto:m@example.org>", 10),
            said(11, "U3", "Alone", joy=["U1"]),
            REPLY,
        ),
        "input/tools/2020-01-02.json": day(
            REPLY,
            said(13, "U3", "Beep", 10) | {"bot_id": "B1"},
            said(14, "U3", "joined", 10) | {"subtype": "channel_join"},
            said(20, "U1", "Only I laugh", 20, joy=["U1"]),
            said(21, "U2", "Quite", 20, smile=["U1"]),
        ),
        "input/introduce-yourself/2020-01-01.json": day(said(30, "U1", "Hi", 30, joy=["U2"]), said(31, "U2", "Hi", 30)),
    },
    "ranyadshalom/seinfeld_laugh_corpus": {
        f"seinfeld_laugh_corpus/the_corpus/{name}.merged": "# ANN\nHi\n"
        for name in (*"1234", "other_corpora/the big bang theory/5", "other_corpora/friends/6")
    },
    "Smolky/hahackathon-2021": {"datasets/hahackathon_train.csv": "text,is_humor\nKnock knock,1\n"},
    "DUTIR-Emotion-Group/CCL2020-Humor-Computation": {
        "train_dev_data.zip": archive({"a/en_train.csv": "Sentence\nHi\n", "../cn_train.csv": "Sentence\n你好\n"}),
        "en_data_with_label.csv": "Utterance\nHi\n",
        "zh_data_with_label.csv": "Utterance\nHi\n",
    },
}
