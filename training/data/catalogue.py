"""Where each set comes from. docs/data.md credits them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from deadpan.training.data import hashtags, humour, photos, sarcasm
from deadpan.training.data.files import copy
from deadpan.training.data.indexes import held_out_photos
from deadpan.training.data.upstream import Upstream

COCO_SAMPLE = ("train2017/*.jpg", "val2017/*.jpg", "annotations/captions_train2017.json")
COCO_CAPTIONS = Upstream(
    "opensciencehack/Fork-of-Team-TimSort", "90c44752af9932ce2f4c6c617842fb75f4a60941", "", ("captions_val2017.json",)
)


@dataclass(frozen=True)
class DataSet:
    name: str
    convert: Callable[..., None]
    """Given the folder to fill, then one folder for each upstream."""
    upstreams: list[Upstream]


def catalogue() -> list[DataSet]:
    # Only the memes that evaluation uses, whose endings vary upstream.
    memes = [f"{Path(photo).stem}.*" for some in held_out_photos().values() for photo in some if "/memes/" in photo]
    return [
        DataSet(
            "hashtags/nuswide-cs2108",
            hashtags.nuswide,
            [
                Upstream(
                    "bingoyahoo/cs2108assignment1",
                    "388694091e273c1221456316cbfbc0d3c94ce0cd",
                    "ImageData",
                    ("*/*_text_tags.txt", "*/data/*/*.jpg"),
                )
            ],
        ),
        DataSet(
            "hashtags/mvsa-single",
            hashtags.mvsa,
            [
                Upstream(
                    "liyunfan1223/multimodal-sentiment-analysis",
                    "bc5636504102c4cb8ee70cbab1eadbc2865ca393",
                    "data",
                    ("*.txt", "*.jpg"),
                )
            ],
        ),
        DataSet(
            "hashtags/cmkp",
            hashtags.cmkp,
            [
                Upstream(
                    "yuewang-cuhk/CMKP",
                    "4e8348283fad9a2a4c605959c79bc2922171b753",
                    "",
                    ("data/tw_mm_s1/valid_*.txt", "data/tw_mm_s1/test_*.txt", "sh/sample_pred/best_pred.txt"),
                )
            ],
        ),
        DataSet(
            "hashtags/harrison",
            copy,
            [
                Upstream(
                    "minstone/HARRISON-Dataset",
                    "efa6e77728876aec29ae71045d654bb1ab76744c",
                    "HARRISON",
                    ("vocab_index.txt",),
                )
            ],
        ),
        DataSet(
            "hashtags/tweeteval-emoji",
            hashtags.tweeteval,
            [
                Upstream(
                    "cardiffnlp/tweeteval",
                    "4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66",
                    "datasets/emoji",
                    ("val_text.txt",),
                )
            ],
        ),
        DataSet(
            "photos/coco-photos",
            photos.coco,
            [
                Upstream("Obmutescence/COCO-MINI", "644f29e7c1d2eefd9c4412d39bc5b0ee6fd0afd4", "", COCO_SAMPLE),
                Upstream(
                    "lizhogn/tiny_coco_dataset", "68523ddd6c27f9ba5d2f0caf7f6fe95cc2c99311", "tiny_coco", COCO_SAMPLE
                ),
                COCO_CAPTIONS,
            ],
        ),
        DataSet("photos/coco-captions", copy, [COCO_CAPTIONS]),
        DataSet(
            "photos/multim-poem",
            photos.multim_poem,
            [
                Upstream(
                    "researchmm/img2poem", "4289e745425c73ddf0a15dbe02ed24347895d372", "data", ("multim_poem.json",)
                ),
                Upstream(
                    "Rohan-Patil-1/Image-to-Poem-Generation-Using-Deep-Generative-Models",
                    "402d69ce53d6b06e0964ec22f2903c096b6e05a9",
                    "data/images",
                    ("*.jpg",),
                ),
            ],
        ),
        DataSet(
            "photos/imagenet-samples",
            photos.imagenet,
            [
                Upstream(
                    "EliSchwartz/imagenet-sample-images", "bc69043e2862758a1906c6a24a792bb28c6bb2ff", "", ("*.JPEG",)
                )
            ],
        ),
        DataSet(
            "photos/text-pictures",
            photos.memes,
            [Upstream("lika85456/meme-ocr", "ffa574b425cc6a129b8116925f87ee69381bdabe", "memes", tuple(memes))],
        ),
        DataSet(
            "poems/public-domain-poetry",
            copy,
            [
                Upstream(
                    "facjure/public-domain-poetry",
                    "f734b8eb96d1c8659e7865646306ec29eec851b4",
                    "",
                    ("poems/Amy-Lowell-*", "poems/D-H-Lawrence-*", "poems/Sara-Teasdale-*"),
                )
            ],
        ),
        DataSet(
            "poems/image-paragraphs",
            copy,
            [
                Upstream(
                    "ZY-Singapore-team/encoder-decoder-im2para",
                    "f9be7566c83bfbf9664eee19ef8ab86affb7e9e0",
                    "coco-caption/annotations",
                    ("para_captions_val.json", "para_captions_test.json"),
                )
            ],
        ),
        DataSet(
            "sarcasm/mmsd2",
            sarcasm.mmsd2,
            [
                Upstream(
                    "JoeYing1019/MMSD2.0",
                    "1627811f7a1e0acedce5b9df8b58919d86dd638e",
                    "data/text_json_final",
                    ("train.json", "valid.json", "test.json"),
                ),
                Upstream(
                    "lvchaoqun-39/MMSD2.0", "b3ff1fa381fb30f838f1a74404b2f177a4c80f70", "data/dataset_image", ("*.jpg",)
                ),
                Upstream(
                    "headacheboy/data-of-multimodal-sarcasm-detection",
                    "f42b16510208624d91fa545ca9bb64c6335f971e",
                    "extract",
                    ("extract_all",),
                ),
            ],
        ),
        DataSet(
            "sarcasm/more-plus",
            sarcasm.more_plus,
            [
                Upstream(
                    "flamenlp/TURBO", "fbc28689f7c18a35b163c35ea29e5bfe4123255c", "Dataset", ("*_df.tsv", "D_*.pkl")
                )
            ],
        ),
        DataSet(
            "sarcasm/msti",
            sarcasm.msti,
            [
                Upstream(
                    "wjq-learning/MSTI",
                    "c0e322478f9a65450e974cb327e621bfff2dd386",
                    "datasets/Textual target labels",
                    ("train", "val", "test"),
                )
            ],
        ),
        DataSet(
            "sarcasm/isarcasmeval",
            copy,
            [
                Upstream(
                    "iabufarha/iSarcasmEval",
                    "dfc708b53bde1bb571abfb5692f63231c2232195",
                    "",
                    ("train/train.En.csv", "test/task_A_En_test.csv"),
                )
            ],
        ),
        DataSet(
            "sarcasm/hatecheck",
            copy,
            [
                Upstream(
                    "paul-rottger/hatecheck-data",
                    "d84302298ceeb34f4b0dde2d8a1f4932c2caa612",
                    "",
                    ("test_suite_cases.csv",),
                )
            ],
        ),
        DataSet(
            "humour/foc-slack",
            humour.foc_slack,
            [Upstream("akkartik/foc-archive", "ef8bd155b34760b1b85b8af57f36b68712c866b3", "input", ("*/*.json",))],
        ),
        DataSet(
            "humour/sitcom-laughs",
            humour.sitcom_laughs,
            [
                Upstream(
                    "ranyadshalom/seinfeld_laugh_corpus",
                    "b1e1a5208d2d3499144743028205336f8ca34552",
                    "seinfeld_laugh_corpus/the_corpus",
                    tuple(humour.SITCOMS.values()),
                )
            ],
        ),
        DataSet(
            "humour/hahackathon",
            copy,
            [
                Upstream(
                    "Smolky/hahackathon-2021",
                    "8d524f727d5845ccdb01b24020ebc17dc9168fca",
                    "datasets",
                    ("hahackathon_train.csv",),
                )
            ],
        ),
        DataSet(
            "humour/ccl2020",
            humour.ccl2020,
            [
                Upstream(
                    "DUTIR-Emotion-Group/CCL2020-Humor-Computation",
                    "13279f21affdb131d43dcef83abc08af04567b47",
                    "",
                    ("train_dev_data.zip", "en_data_with_label.csv", "zh_data_with_label.csv"),
                )
            ],
        ),
    ]
