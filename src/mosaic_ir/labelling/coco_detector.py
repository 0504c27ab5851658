"""DETR as trained on COCO: a second opinion on what a frame holds."""

from __future__ import annotations

import cv2
import numpy as np
import torch
from torchvision.ops import box_convert
from transformers import DetrForObjectDetection

from mosaic_ir.labelling.outlines import DEVIATION, MEAN
from mosaic_ir.results import Detections
from mosaic_ir.tensors import choose_device, fast_at_bf16

DETR = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"


class CocoDetector:
    def __init__(self, device: str = "auto") -> None:
        self.device = choose_device(device)
        detr = DetrForObjectDetection.from_pretrained(DETR, revision=REVISION, use_kernels=False)
        self.detr = detr.to(self.device, memory_format=torch.channels_last).eval()
        self.classes = tuple(name for _, name in sorted((detr.config.id2label or {}).items()))

    @torch.inference_mode()
    def __call__(self, picture: np.ndarray, zoom: float = 1) -> Detections:
        view = (cv2.resize(picture, None, fx=zoom, fy=zoom) - MEAN) / DEVIATION
        with torch.autocast(self.device.type, torch.bfloat16, enabled=fast_at_bf16(self.device)):
            answer = self.detr(torch.from_numpy(view)[None].permute(0, 3, 1, 2).to(self.device))
        scores, labels = answer.logits[0].float().softmax(-1)[:, :-1].max(-1)
        shares = box_convert(answer.pred_boxes[0].float(), "cxcywh", "xyxy").clamp(0, 1).cpu().numpy()
        boxes = (shares * np.tile(picture.shape[1::-1], 2)).astype(np.float32)
        return Detections(boxes, scores.cpu().numpy(), labels.cpu().numpy(), self.classes)
