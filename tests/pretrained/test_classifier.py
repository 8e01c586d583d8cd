"""The real loading code, on tiny random models that are built here, and on one from the hub."""

import json

import numpy as np
import pytest
import torch
import transformers

from producers.errors import InputError
from producers.events import Review
from tests.driving import error_of, starcast, starcast_json, write_dump
from worker.encoder.classifier import Classifier
from worker.encoder.signals import Encoder

FROM_THE_HUB = "nlptown/bert-base-multilingual-uncased-sentiment"
WORDS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad"


def tiny(folder, kind=transformers.BertForSequenceClassification, labels=3):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 32}
    shape = {"num_hidden_layers": 1, "num_attention_heads": 1, "initializer_range": 1.0}
    model = kind(
        transformers.BertConfig(vocab_size=len(WORDS), num_labels=labels, **sizes, **shape)
    )
    model.save_pretrained(folder)
    transformers.BertTokenizer({word: n for n, word in enumerate(WORDS)}).save_pretrained(folder)
    return model


def change_config(folder, name, **changes):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))


def test_a_text_scores_the_same_alone_and_in_any_batch_however_long_it_is(tmp_path):
    tiny(tmp_path)
    texts = [f"{'good ' * (n % 7)}{'bad ' * n}" for n in range(1, 60)] + ["好" * 30_000]
    classifier = Classifier(str(tmp_path))
    alone = np.vstack([classifier.logits([text]) for text in texts])
    assert classifier.logits(texts) == pytest.approx(alone, abs=1e-3)
    assert alone.std(axis=0).min() > 0.01


@pytest.mark.parametrize(("labels", "names"), [(1, ["score"]), (2, ["score", "0", "1"])])
def test_a_regression_gives_one_signal_and_a_classifier_one_more_than_its_labels(
    tmp_path, labels, names
):
    tiny(tmp_path / "reader", labels=labels)
    (review,) = Encoder(str(tmp_path / "reader")).encode([Review("r", text="good")])
    assert list(review.signals) == [f"reader:{name}" for name in names]


def test_what_is_no_trained_classifier_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        Classifier(str(tmp_path))
    tiny(tmp_path / "headless", transformers.BertModel)
    with pytest.raises(InputError, match="not a trained text classifier"):
        Classifier(str(tmp_path / "headless"))
    tiny(tmp_path / "wordless")
    for file in (tmp_path / "wordless").glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="tokenizer"):
        Classifier(str(tmp_path / "wordless"))


def test_weights_in_a_pickle_are_not_read(tmp_path):
    torch.save(tiny(tmp_path).state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        Classifier(str(tmp_path))


def test_the_error_is_the_last_thing_that_a_replay_prints(tmp_path):
    tiny(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    dump = write_dump(tmp_path / "d.jsonl", [Review("r", text="good", rating=5)])
    done = starcast("replay", dump, "--scale", "1:5", "--encoder", tmp_path)
    assert "cannot load the encoder" in error_of(done)


def test_code_that_comes_with_a_model_is_never_run(tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: "yes")
    tiny(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    change_config(tmp_path, "config.json", auto_map=classes)
    change_config(
        tmp_path, "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Words", None]}
    )
    assert len(Classifier(str(tmp_path)).labels) == 3  # by transformers' own code for BERT

    change_config(tmp_path, "config.json", model_type="own")
    with pytest.raises(InputError, match="comes with code of its own"):
        Classifier(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_model_from_the_hub_reads_words_that_training_never_had(tmp_path):
    texts = "Terrible, a waste of money.", "It is okay, nothing special.", "Perfect, I love it!"
    reviews = [Review(f"r{n}", text=texts[n % 3], rating=1 + 2 * (n % 3)) for n in range(60)]
    dump, model = write_dump(tmp_path / "d.jsonl", reviews), tmp_path / "m"
    starcast_json("replay", dump, "--encoder", FROM_THE_HUB, "--save", model)
    good, bad = (
        starcast_json("predict", text, "--model", model)["explanation"]["signals"]
        for text in ("Hervorragend, absolut großartig", "Horrible, très décevant")
    )
    assert bad < 0 < good
    assert good - bad > 0.5
