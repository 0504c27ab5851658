"""ResNet-18's first layers as the pool's stems and pyramid, so that the pool starts from ImageNet's weights."""

from __future__ import annotations

from itertools import pairwise

from torch import Tensor, nn

HUB = "timm/resnet18.tv_in1k"
WIDTHS = (64, 128, 256)  # at strides 4, 8 and 16
DEPTHS = (1, 2, 2, 1)  # blocks at those strides, and at 32. ResNet-18's last stage would triple the file


def _conv_bn(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def stem(inputs: int, outputs: int) -> nn.Sequential:
    return _conv_bn(inputs, outputs, 7, 2).extend([nn.MaxPool2d(3, 2, 1), nn.ReLU()])  # the two commute


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.first, self.second = _conv_bn(inputs, outputs, 3, stride), _conv_bn(outputs, outputs, 3)
        self.skip = _conv_bn(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.skip(x)).relu_()


def stages(widths: tuple[int, ...]) -> nn.ModuleList:
    """At strides 4, 8, 16 and 32."""
    return nn.ModuleList(
        nn.Sequential(
            BasicBlock(inputs, outputs, 2 if level else 1), *(BasicBlock(outputs, outputs) for _ in range(depth - 1))
        )
        for level, ((inputs, outputs), depth) in enumerate(zip(pairwise((widths[0], *widths)), DEPTHS, strict=True))
    )


def layer_names() -> dict[str, str]:
    """The pool's layers that ResNet-18 has weights for, with its names for them."""
    names = {f"{band}_stem.{k}": layer for band in ("rgb", "thermal") for k, layer in enumerate(("conv1", "bn1"))}
    for level, depth in enumerate(DEPTHS[: len(WIDTHS)]):
        for block in range(depth):
            parts = {"first.0": "conv1", "first.1": "bn1", "second.0": "conv2", "second.1": "bn2"}
            parts |= {"skip.0": "downsample.0", "skip.1": "downsample.1"} if level and not block else {}
            names |= {f"pyramid.{level}.{block}.{a}": f"layer{level + 1}.{block}.{b}" for a, b in parts.items()}
    return names
