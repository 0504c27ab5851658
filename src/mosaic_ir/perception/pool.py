"""The Cross-modal Deformable Feature Sampling Pool: from two bands to a pyramid of fused features."""

from __future__ import annotations

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception import resnet
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.layers import ChannelNorm, cell_centres, conv_bn_relu, per_cell

STRIDE = 4
KERNELS = (3, 3, 5, 7)


def stem(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        conv_bn_relu(inputs, hidden, 2),
        conv_bn_relu(hidden, hidden),
        conv_bn_relu(hidden, outputs),
        nn.MaxPool2d(3, 2, 1),
    )


class DeformableSampling(nn.Module):
    """DFS: moves the visible features onto the thermal ones, by at most `reach` cells."""

    def __init__(self, width: int, reach: float) -> None:
        super().__init__()
        self.reach = reach
        # Their sum is the grouped 2C-to-C convolution over interleaved bands, and runs far faster.
        self.rgb = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.thermal = nn.Conv2d(width, width, 5, padding=2, groups=width, bias=False)
        self.norm = ChannelNorm(width)
        self.offset = nn.Conv2d(width, 2, 1, bias=False)
        nn.init.zeros_(self.offset.weight)

    def offsets(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        """(B, H, W, 2), in cells."""
        raw = self.offset(F.gelu(self.norm(self.rgb(rgb) + self.thermal(thermal))))
        return self.reach * raw.float().tanh().permute(0, 2, 3, 1)

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        height, width = rgb.shape[2:]
        grid = cell_centres(rgb, height, width) + per_cell(self.offsets(rgb, thermal), height, width)
        if self.training:  # if a run diverges, a NaN here would crash the backward pass before the loop can say so
            grid = grid.nan_to_num()
        moved = F.grid_sample(rgb.float(), grid, padding_mode="border", align_corners=False)
        return moved.to(rgb.dtype, memory_format=torch.channels_last)


class AttentionFusion(nn.Module):
    """FAFB: two maps of `width` channels become one, weighted by channel and then by place."""

    def __init__(self, width: int, channel: bool = True, spatial: bool = True) -> None:
        super().__init__()
        self.mix = nn.Parameter(
            torch.full((2, width), 0.5)
        )  # the grouped 1x1 convolution: one weight per band and channel
        self.norm = nn.BatchNorm2d(width)
        hidden = max(width // 4, 2)
        self.excite = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width)) if channel else None
        self.locate = nn.Conv2d(2, 1, 7, padding=3) if spatial else None
        if self.excite:
            nn.init.constant_(self.excite[0].bias, 0.5)  # type: ignore[arg-type]  # so few units must not start dead

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        mix = self.mix.to(rgb.dtype)[..., None, None]
        x = F.gelu(self.norm(rgb * mix[0] + thermal * mix[1]))
        if self.excite:
            x = x * self.excite(x.mean((2, 3))).sigmoid()[..., None, None]
        if self.locate:
            x = x * self.locate(torch.stack([x.amax(1), x.mean(1)], 1)).sigmoid()
        return x


class PerceptionFusion(nn.Module):
    """Splits each band's channels in four, convolves each part with its own kernel, and fuses part with part."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.pool_width // len(KERNELS)
        self.rgb, self.thermal = (
            nn.ModuleList(nn.Conv2d(width, width, kernel, padding=kernel // 2, bias=False) for kernel in KERNELS)
            for _ in range(2)
        )
        self.blocks = nn.ModuleList(AttentionFusion(width, config.fafb_channel, config.fafb_spatial) for _ in KERNELS)

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        rgb_parts, thermal_parts = rgb.chunk(len(KERNELS), 1), thermal.chunk(len(KERNELS), 1)
        fused = [
            block(self.rgb[k](rgb_parts[k]), self.thermal[k](thermal_parts[k])) for k, block in enumerate(self.blocks)
        ]
        return torch.cat(fused, 1)


class Pool(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.residual = config.pool_width, config.pool == "resnet"
        self.rgb_stem, self.thermal_stem = (
            resnet.stem(inputs, width) if self.residual else stem(inputs, config.stem_width, width) for inputs in (3, 1)
        )
        convolved = config.dfs and config.dfs_form == "convolution"
        self.sampling = DeformableSampling(width, config.dfs_reach / STRIDE) if convolved else None
        self.fusion = PerceptionFusion(config)
        widths = (width, *config.pyramid_widths)
        plain = (conv_bn_relu(inputs, outputs, 2) for inputs, outputs in pairwise(widths))
        self.pyramid = resnet.stages(widths) if self.residual else nn.ModuleList(plain)

    def forward(self, bands: Tensor) -> list[Tensor]:
        """Maps at strides 4, 8, 16 and 32."""
        rgb, thermal = self.rgb_stem(bands[:, :3]), self.thermal_stem(bands[:, 3:])
        if self.sampling:
            rgb = self.sampling(rgb, thermal)
        maps = [self.fusion(rgb, thermal)]
        for stage in self.pyramid:
            maps.append(stage(maps[-1]))
        return maps[1:] if self.residual else maps  # whose first stage keeps the stride
