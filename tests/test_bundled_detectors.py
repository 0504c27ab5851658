import json

import numpy as np
import onnx
import pytest

from mosaic_ir.inference.loading import load_model
from mosaic_ir.models.model_file import BUNDLED, read_model

pytestmark = pytest.mark.parametrize("name", ["street", "street-fast"])


def test_the_classes_of_the_first_release_keep_their_ids(name):
    contract, config = load_model(name, "cpu").backend.contract, read_model(name).config["network"]
    assert [*contract.box_classes] == config["box_classes"] == ["person", "bicycle", "car", "animal"]
    furniture = ["curve", "car stop", "guardrail", "colour cone", "bump"]
    masked = ["unlabelled", "car", "person", "bike", *furniture, "animal"]
    assert [*contract.mask_classes] == config["mask_classes"] == masked


def test_the_export_is_of_the_same_weights(name):
    """The last layers stay in floats, so they can be found again."""
    bias = read_model(name).weights["segmenter.classes.bias"]
    constants = map(onnx.numpy_helper.to_array, onnx.load(BUNDLED / f"{name}.onnx").graph.initializer)
    assert any(each.shape == bias.shape and np.allclose(each, bias) for each in constants)


def test_the_card_names_each_source_and_no_folder(name):
    card = read_model(name).card
    assert all(source in card["data"] for source in ("MSRS", "HIT-UAV", "VOC", "M3SVD", "model-labelled"))
    assert '"/' not in json.dumps(card)
