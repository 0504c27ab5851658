"""The shape of a MOSAIC network. The defaults are the paper's."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

PATCH = 16
STAGES = 4
MULTIPLE = 32  # the coarsest stride of the pool, to which inputs are padded


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    size: int = Field(default=1024, ge=MULTIPLE)  # the longer side to which frames are resized for prediction
    square: bool = False  # resize both sides to `size`, as saliency benchmarks do
    box_classes: tuple[str, ...] = ()
    mask_classes: tuple[str, ...] = ()
    saliency: bool = False
    half_view: bool = False  # prediction also sees the frame at half its size, for things larger than a training crop
    boxed_masks: bool = False  # in prediction, a mask class that also has boxes keeps to them
    masked_boxes: bool = False  # in prediction, a box loses score where the mask shows little of its class

    vit: str | None = "dinov2-base"  # a key of perception.vit.SHAPES; with none, the pool is the whole backbone
    vit_input: Literal["thermal", "visible", "both"] = "thermal"
    rank: NonNegativeInt = 0  # of the ViT's low-rank updates; with 0, thawing tunes all of it
    drop_path: float = Field(default=0.3, ge=0, lt=1)

    adapter: bool = True  # the pool and the enhancer
    pool: Literal["plain", "resnet"] = "plain"  # resnet: residual stages, which start from ResNet-18's weights
    stem_width: PositiveInt = 64
    pool_width: int = Field(default=64, gt=0, multiple_of=4)
    pyramid_widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (128, 256, 256)
    dfs: bool = True
    dfs_form: Literal["convolution", "correlation"] = "convolution"
    dfs_reach: NonNegativeFloat = 12.0  # pixels
    fafb_channel: bool = True
    fafb_spatial: bool = True
    cfe_heads: PositiveInt = 12
    cfe_width: PositiveInt = 384
    cfe_gates: PositiveInt | None = None  # gates per stage, each over a run of channels; unset: one per channel
    cfe_attention: bool = True
    cfe_reset: bool = True
    cfe_residual: bool = True
    detail: bool = False  # the heads also take the pool's stride-4 and stride-8 features

    heads: Literal["paper", "fpn"] = "paper"  # Cascade R-CNN and SETR, or one-stage heads on a pyramid of the pool
    fpn_widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (48, 96, 128, 128)
    # Wide 3x3 layers keep this share of their arithmetic. Strict, or `true` would pass as 1 and save nothing.
    separable: float | None = Field(default=None, gt=0, le=1, strict=True)

    neck_input: PositiveInt | None = None  # narrows the tokens before the pyramid
    neck_width: PositiveInt = 256
    rpn_convs: PositiveInt = 2
    anchor_size: PositiveInt = 32  # at stride 4, doubling with each level
    anchor_ratios: tuple[float, ...] = (0.5, 1.0, 2.0)  # height over width
    anchor_iou: tuple[float, float] = (0.3, 0.7)  # background below the first, object from the second
    candidates: PositiveInt = 3000  # boxes that enter the first NMS
    proposals: PositiveInt = 1000
    frame_factor: PositiveInt = 1  # prediction takes this many times as many of both: a frame holds more than a crop
    rois: PositiveInt = 512  # sampled per training image
    roi_size: PositiveInt = 224  # boxes from this size on are pooled at stride 16
    roi_samples: PositiveInt = 2  # per bin and side
    roi_convs: tuple[PositiveInt, ...] = (256, 256, 256, 256)
    roi_width: PositiveInt = 1024

    mla_width: PositiveInt = 256
    branch_width: PositiveInt = 128

    @property
    def detail_widths(self) -> tuple[int, ...]:
        """Of the pool's maps that the heads take."""
        count = 4 if self.heads == "fpn" else 2 * self.detail
        return (self.pool_width, *self.pyramid_widths)[:count] if self.adapter else ()

    @model_validator(mode="after")
    def _has_what_its_heads_read(self) -> Self:
        if self.heads == "fpn" and not self.adapter:
            raise ValueError("heads=fpn reads the pool, so it needs adapter=true")
        if self.heads == "paper" and not self.vit:
            raise ValueError("the paper's heads read the ViT, so without one set heads=fpn")
        return self


_SMALL: dict[str, Any] = {
    "size": 640,
    "vit": "dinov2-small",
    "vit_input": "both",
    "rank": 16,
    "drop_path": 0.0,
    "stem_width": 16,
    "pool_width": 32,
    "pyramid_widths": (64, 96, 96),
    "cfe_heads": 4,
    "cfe_width": 64,
    "cfe_gates": 24,
    "detail": True,
    "neck_input": 128,
    "neck_width": 64,
    "rpn_convs": 1,
    "anchor_size": 18,
    "anchor_ratios": (0.6, 1.4, 2.8),
    "anchor_iou": (0.3, 0.5),
    "candidates": 500,
    "proposals": 100,
    "frame_factor": 2,
    "rois": 48,
    "roi_size": 128,
    "roi_samples": 1,
    "roi_convs": (32,),
    "roi_width": 256,
    "mla_width": 96,
    "branch_width": 48,
}
_FAST: dict[str, Any] = {
    "size": 640,
    "half_view": True,
    "boxed_masks": True,
    "masked_boxes": True,
    "vit": None,
    "pool": "resnet",
    "pyramid_widths": (128, 256, 192),
    "dfs_form": "correlation",
    "dfs_reach": 16,
    "heads": "fpn",
    "candidates": 600,
}
PRESETS: dict[str, dict[str, Any]] = {
    "base": {},
    "small": _SMALL,
    "fast": _FAST,
    "hybrid": _FAST | {key: _SMALL[key] for key in _SMALL if key.startswith(("vit", "rank", "drop_path", "cfe"))},
    "tiny": _SMALL
    | {
        "size": 128,
        "vit": "tiny",
        "rank": 0,
        "stem_width": 8,
        "pool_width": 16,
        "pyramid_widths": (16, 16, 16),
        "cfe_heads": 2,
        "cfe_width": 16,
        "cfe_gates": None,
        "neck_input": None,
        "neck_width": 16,
        "candidates": 100,
        "proposals": 24,
        "frame_factor": 1,
        "rois": 16,
        "roi_convs": (8,),
        "roi_width": 32,
        "mla_width": 16,
        "branch_width": 16,
    },
}
