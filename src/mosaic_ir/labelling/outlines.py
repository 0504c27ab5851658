"""The outline of the thing in each box, by SAM 2.1."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from mosaic_ir.errors import MosaicError
from mosaic_ir.tensors import choose_device, fast_at_bf16

SAM = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
SIDE = 512  # half of what SAM was trained at, and six times as fast
SMALL = 40  # pixels of that view: a box under this is enlarged first
CELLS = 4  # per side of a sheet of enlarged boxes
CONTEXT = 1.8  # the side of a small box's cell, in the box's longer sides
PROMPTS = 16  # boxes decoded at once
MEAN, DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


class Outliner:
    def __init__(self, device: str = "auto") -> None:
        self.device = choose_device(device)
        try:
            config: Any = Sam2Config.from_pretrained(SAM, revision=REVISION)
            config.prompt_encoder_config.image_size = SIDE
            config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
            self.sam = Sam2Model.from_pretrained(SAM, revision=REVISION, config=config).to(self.device).eval()
        except OSError as error:
            raise MosaicError(f"cannot load {SAM}. Its first use needs a connection to Hugging Face.") from error

    def __call__(self, picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(H, W) int32 for an RGB picture: each pixel's box, or -1. Where outlines overlap, the smaller box wins."""
        size_wh = np.array(picture.shape[1::-1])
        small = ((boxes[:, 2:] - boxes[:, :2]) * SIDE / size_wh).max(1, initial=0) < SMALL
        views: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # logits, and the window (xyxy) that they cover
        if len(large := np.flatnonzero(~small)):
            view = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            logits = self._logits(view, boxes[large] * SIDE / np.tile(size_wh, 2))
            views |= {
                int(index): (layer, np.array([0, 0, *size_wh])) for index, layer in zip(large, logits, strict=True)
            }
        for start in range(0, small.sum(), CELLS**2):
            group = np.flatnonzero(small)[start : start + CELLS**2]
            views |= zip(group, self._enlarged(picture, boxes[group]), strict=True)
        owners = np.full(picture.shape[:2], -1, np.int32)
        for index in np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(1)):
            left, top, right, bottom = boxes[index].round().clip(0, np.tile(size_wh, 2)).astype(int)
            if right > left and bottom > top:
                inside = _resampled(*views[index], (left, top, right, bottom)) > 0
                owners[top:bottom, left:right][inside] = index
        return owners

    def _enlarged(self, picture: np.ndarray, boxes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Small things share one pass, each in its own cell of a sheet."""
        cell = SIDE // CELLS
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        sides = CONTEXT * (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True).clip(4)
        corners, places = centres - sides / 2, cell * np.column_stack(np.divmod(np.arange(len(boxes)), CELLS)[::-1])
        sheet = np.zeros((SIDE, SIDE, 3), np.uint8)
        for corner, step, (x, y) in zip(corners, sides[:, 0] / cell, places, strict=True):
            picture_from_cell = np.column_stack([step * np.eye(2), corner + step / 2 - 0.5])
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            sheet[y : y + cell, x : x + cell] = cv2.warpAffine(
                picture, picture_from_cell, (cell, cell), flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
        origins = corners - places * sides / cell  # of the whole sheet, were it the picture at that cell's scale
        logits = self._logits(sheet, (boxes - np.tile(origins, 2)) * cell / sides)
        return list(zip(logits, np.hstack([origins, origins + CELLS * sides]), strict=True))

    @torch.inference_mode()
    def _logits(self, view: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        pixels = torch.from_numpy((view - MEAN) / DEVIATION).permute(2, 0, 1)[None].to(self.device)
        prompts = torch.tensor(boxes, dtype=torch.float32, device=self.device)[None]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=fast_at_bf16(self.device)):
            embeddings = self.sam.get_image_embeddings(pixels)
            answers = [
                self.sam(image_embeddings=embeddings, input_boxes=part, multimask_output=False).pred_masks[0, :, 0]
                for part in prompts.split(PROMPTS, 1)
            ]
        return torch.cat(answers).float().cpu().numpy()


def _resampled(logits: np.ndarray, window: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """Logits that cover `window`, on the pixels of `box`."""
    step = len(logits) / (window[2:] - window[:2])
    logits_from_box = np.column_stack([np.diag(step), (np.add(box[:2], 0.5) - window[:2]) * step - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size_wh = box[2] - box[0], box[3] - box[1]
    return cv2.warpAffine(logits, logits_from_box, size_wh, flags=flags, borderMode=cv2.BORDER_REPLICATE)
