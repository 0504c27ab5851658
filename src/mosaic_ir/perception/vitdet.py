"""detectron2's COCO Cascade Mask R-CNN ViTDet-B checkpoint, under our names."""

from __future__ import annotations

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.perception.pretrained import Weights, our_names

FILE = "model_final_435fa9.pkl"
# COCO's 80 classes in detectron2's order.
CLASSES = tuple(
    """person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,stop sign,parking meter,
bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee,skis,
snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,
knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted plant,bed,
dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,book,clock,
vase,scissors,teddy bear,hair drier,toothbrush""".replace("\n", "").split(",")
)
_VIT = "backbone.net."
_UNUSED = re.compile(r"roi_heads\.mask_head\.|pixel_(mean|std)|.*anchor_generator\.")
_ARRAY_PARTS = {"_reconstruct", "ndarray", "dtype", "_frombuffer"}


class _ArraysOnly(pickle.Unpickler):
    """A pickle can run any code. This one may build arrays and ordered dicts, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in _ARRAY_PARTS:
            return super().find_class(module.replace("numpy.core", "numpy._core"), name)
        if (module, name) in (("collections", "OrderedDict"), ("_codecs", "encode")):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def read_checkpoint(path: Path) -> tuple[Weights, Weights]:
    """The weights of `ViT` and those of `Cascade`. An unknown key keeps its name, so loading refuses it."""
    try:
        with path.open("rb") as file:
            stored = {
                key: np.array(value, np.float32)
                for key, value in _ArraysOnly(file, encoding="latin1").load()["model"].items()
            }
        vit = our_names({key.removeprefix(_VIT): value for key, value in stored.items() if key.startswith(_VIT)})
    except (OSError, pickle.UnpicklingError, EOFError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise MosaicError(f"{path} cannot be read as ViTDet's checkpoint ({error}). Download {FILE} again.") from error
    layers = _layer_names()
    detector = {}
    for key, value in stored.items():
        if not key.startswith(_VIT) and not _UNUSED.match(key):
            layer, _, part = key.rpartition(".")
            detector[f"{layers.get(layer, layer)}.{part}"] = value
    return vit, detector


def _layer_names() -> dict[str, str]:
    names = {f"backbone.simfp_2.{index}": f"pyramid.resize.0.{index}" for index in (0, 1, 3)}
    names["backbone.simfp_3.0"] = "pyramid.resize.1.0"
    normed = {}
    for level, first in enumerate((4, 1, 0, 1)):  # the layers before these resize
        normed[f"backbone.simfp_{level + 2}.{first}"] = f"pyramid.project.{level}"
        normed[f"backbone.simfp_{level + 2}.{first + 1}"] = f"pyramid.smooth.{level}"
    rpn = {
        "conv.conv0": "convs.0",
        "conv.conv1": "convs.1",
        "objectness_logits": "objectness",
        "anchor_deltas": "deltas",
    }
    names |= {f"proposal_generator.rpn_head.{theirs}": f"rpn.{ours}" for theirs, ours in rpn.items()}
    for stage in range(3):
        normed |= {f"roi_heads.box_head.{stage}.conv{k + 1}": f"stages.{stage}.convs.{k}" for k in range(4)}
        names[f"roi_heads.box_head.{stage}.fc1"] = f"stages.{stage}.fc"
        names[f"roi_heads.box_predictor.{stage}.cls_score"] = f"stages.{stage}.classes"
        names[f"roi_heads.box_predictor.{stage}.bbox_pred"] = f"stages.{stage}.deltas"
    for theirs, ours in normed.items():
        names |= {theirs: f"{ours}.0", f"{theirs}.norm": f"{ours}.1"}
    return names
