import json

import pytest
from PIL import Image

from tests.data.made_up import TWEET

LAYOUT = {
    "hashtags/nuswide-cs2108": "test/data/dog/3_3.jpg test/test_text_tags.txt train/data/cat/1_1.jpg "
    "train/train_text_tags.txt",
    "hashtags/mvsa-single": "data/1.jpg data/1.txt",
    "hashtags/cmkp": "best_pred.txt tw_mm_s1/test_src.txt tw_mm_s1/valid_src.txt",
    "hashtags/harrison": "vocab_index.txt",
    "photos/coco-captions": "captions_val2017.json",
    "photos/multim-poem": "images/0.jpg images/2.jpg multim_poem.json pairs.csv",
    "photos/imagenet-samples": "n01_cook's_hat.JPEG",
    "photos/text-pictures": "memes/abc.jpg",
    "poems/public-domain-poetry/poems": "Amy-Lowell-Kettle.txt D-H-Lawrence-Kettle.txt Sara-Teasdale-Kettle.txt",
    "poems/image-paragraphs": "para_captions_test.json para_captions_val.json",
    "sarcasm/mmsd2": f"dataset_image/{TWEET}.jpg extract/extract_all text_json_final/test.json "
    "text_json_final/train.json text_json_final/valid.json",
    "sarcasm/more-plus": "D_test.json D_train.json D_val.json test_df.tsv train_df.tsv val_df.tsv",
    "sarcasm/msti/Textual target labels": "test train val",
    "sarcasm/isarcasmeval": "test/task_A_En_test.csv train/train.En.csv",
    "sarcasm/hatecheck": "test_suite_cases.csv",
    "humour/sitcom-laughs": "big-bang-theory/5.merged seinfeld/1.merged seinfeld/4.merged",
    "humour/hahackathon": "hahackathon_train.csv",
    "humour/ccl2020": "cn_train.csv en_data_with_label.csv en_train.csv zh_data_with_label.csv",
}
TEXTS = {
    "hashtags/tweeteval-emoji/val_text.txt": "soup #lunch\n",
    "photos/dev.txt": "photos/coco-photos/val2017/000000000003.jpg\nphotos/text-pictures/memes/abc.jpg\n",
    "photos/multim-poem/pairs.csv": "picture_file,poem_id,upstream_file\nimages/0.jpg,0,7.jpg\nimages/2.jpg,2,5.jpg\n",
    "sarcasm/mmsd2/extract/extract_all": f"['{TWEET}', 'rain']\n",
    "sarcasm/more-plus/D_val.json": '{"1_2": "a wet val"}',
    "sarcasm/msti/imgid_to_mmsd_id.tsv": f"split\timgid\tmmsd_image_id\nval\t1\t{TWEET}\n",
    "humour/ccl2020/cn_train.csv": "Sentence\n你好\n",
}


@pytest.mark.parametrize("name", LAYOUT)
def test_a_set_holds_just_what_the_recipes_read(fetched, name):
    files = [path.relative_to(fetched / name).as_posix() for path in (fetched / name).rglob("*") if path.is_file()]
    assert sorted(files) == LAYOUT[name].split()


@pytest.mark.parametrize("name", TEXTS)
def test_derived_files(fetched, name):
    assert (fetched / name).read_text("utf-8") == TEXTS[name]


def test_no_downloads_are_left_behind(fetched):
    assert sorted(path.name for path in fetched.iterdir()) == ["hashtags", "humour", "photos", "poems", "sarcasm"]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("hashtags/mvsa-single/data/1.jpg", (256, 64)),
        ("photos/multim-poem/images/0.jpg", (7, 9)),
        ("photos/text-pictures/memes/abc.jpg", (30, 20)),
    ],
)
def test_pictures_become_small_jpegs_without_metadata(fetched, name, size):
    with Image.open(fetched / name) as picture:
        assert (picture.format, picture.size, picture.info.get("comment")) == ("JPEG", size, None)


@pytest.mark.parametrize(("split", "ids"), [("train2017", [1, 2]), ("val2017", [3, 4])])
def test_coco_lists_each_photo_once_and_only_those_present(fetched, split, ids):
    folder = fetched / "photos/coco-photos"
    listing = json.loads((folder / f"annotations/captions_{split}.json").read_bytes())
    assert [row["caption"] for row in listing["annotations"]] == [f"Kettle {id_}." for id_ in ids]
    assert [photo["file_name"] for photo in listing["images"]] == sorted(p.name for p in (folder / split).iterdir())


def test_slack_keeps_threads_in_which_others_laughed_and_masks_names(fetched):
    assert json.loads((fetched / "humour/foc-slack/threads.jsonl").read_bytes()) == {
        "id": "foc-0001",
        "channel": "tools",
        "messages": [
            {"speaker": "A", "text": "My app [url] [url] [email]", "laughs": 0},
            {"speaker": "B", "text": "@A, ask [name] or @user & @A", "laughs": 2},
        ],
    }
