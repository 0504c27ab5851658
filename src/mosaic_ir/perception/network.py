"""MOSAIC: one backbone pass, and whichever heads the configuration names classes for."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mosaic_ir.classes import match_classes
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.models.stored import StoredNetwork
from mosaic_ir.perception import storage
from mosaic_ir.perception.backbone import Backbone, Features
from mosaic_ir.perception.config import MULTIPLE, Config
from mosaic_ir.perception.heads import joining
from mosaic_ir.perception.heads.boxes import Found
from mosaic_ir.perception.heads.cascade import Cascade
from mosaic_ir.perception.heads.fpn import FeaturePyramid, MaskHead
from mosaic_ir.perception.heads.one_stage import OneStage
from mosaic_ir.perception.heads.setr import Setr
from mosaic_ir.perception.pretrained import Weights
from mosaic_ir.perception.separable import separate
from mosaic_ir.perception.vit import Linear


class Mosaic(StoredNetwork):
    kind, config_type, config_key = "perception", Config, "network"
    config: Config

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.backbone = Backbone(config)
        width, fpn = self.backbone.width, config.heads == "fpn"
        self.neck = FeaturePyramid(width, config) if fpn else None
        self.detector = (OneStage(config) if fpn else Cascade(width, config)) if config.box_classes else None
        dense = partial(MaskHead, config) if fpn else partial(Setr, width, config)
        self.segmenter = dense(len(config.mask_classes)) if config.mask_classes else None
        self.saliency = dense(1) if config.saliency else None
        if config.separable:
            separate(self, config.separable)
        self._box_labels = match_classes(config.mask_classes, config.box_classes)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def all_weights(cls, file: ModelFile, source: object) -> Weights:
        return storage.all_weights(file, source)

    def named_weights(self) -> tuple[dict[str, Any], Collection[str]]:
        vit = self.backbone.vit
        return storage.named_weights(self.state_dict(), vit.shape.hub if vit else None)

    def features(self, bands: Tensor, valid: Tensor | None = None) -> Features:
        """What the heads read."""
        features = self.backbone(bands, valid)
        return self.neck(features) if self.neck else features

    def forward(self, bands: Tensor) -> dict[str, Tensor]:
        """From scaled bands (B, 4, H, W) of any size to the outputs of `inference.backend.Raw`, by name.

        The logits are at stride 4, and cover the input with its padding to a multiple of 32.
        """
        padding, valid = (0, -bands.shape[3] % MULTIPLE, 0, -bands.shape[2] % MULTIPLE), None
        if any(padding):
            bands, valid = F.pad(bands, padding), F.pad(torch.ones_like(bands[:, 0]), padding)
        features = self.features(bands, valid)
        found, logits = self._answers(features)
        if self.config.half_view and (self.detector or self.segmenter):
            small = joining.halved(bands)
            large, coarse = self._answers(self.features(small))
            if found and large:
                found = joining.with_large(found, large, [bands.shape[axis] / small.shape[axis] for axis in (3, 2)])
            if logits is not None and coarse is not None:
                logits = joining.blended(logits, coarse)
        outputs = found._asdict() if found else {}
        if logits is not None:
            boxed = self.config.boxed_masks and found
            outputs["mask_logits"] = joining.backed_by(boxed, logits, self._box_labels) if boxed else logits
        if self.saliency:
            outputs["saliency_logits"] = self.saliency(features)[0]
        return outputs

    def _answers(self, features: Features) -> tuple[Found | None, Tensor | None]:
        found = self.detector(features) if self.detector else None
        logits = self.segmenter(features)[0] if self.segmenter else None
        if self.config.masked_boxes and found and logits is not None:
            found = joining.confirmed(found, logits, self._box_labels)
        return found, logits

    def compile_parts(self) -> None:
        """The backbone and the dense heads hold nearly all the arithmetic, and their shapes seldom change."""
        parts: list[nn.Module | None] = [self.backbone, self.neck, self.segmenter, self.saliency]
        if isinstance(self.detector, Cascade):
            parts += [self.detector.pyramid, self.detector.rpn, *self.detector.stages]
        for part in filter(None, parts):
            part.compile()

    def merged(self) -> Self:
        """Fold low-rank updates, layer scales and batch norms into their layers. The network then only predicts."""
        for module in list(self.eval().modules()):
            match module:
                case Linear():
                    module.merge()
                case nn.Sequential() if len(module) > 1 and isinstance(module[1], nn.BatchNorm2d):
                    module[0], module[1] = fuse_conv_bn_eval(module[0], module[1]), nn.Identity()  # type: ignore[type-var]
        return self.requires_grad_(False)
