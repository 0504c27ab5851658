import torch

from mosaic_ir.perception.config import PRESETS, Config
from mosaic_ir.perception.network import Mosaic

HEADS = {"box_classes": ("person", "car"), "mask_classes": ("unlabelled", "car", "person"), "saliency": True}
FAST = {"vit": None, "pool": "resnet", "dfs_form": "correlation", "heads": "fpn", "fpn_widths": (16,) * 4}


def tiny_config(**changes):
    return Config(**PRESETS["tiny"] | HEADS | changes)


def tiny(**changes):
    torch.manual_seed(0)
    return Mosaic(tiny_config(**changes)).eval()


def stirred(module, by=0.2):
    """The module with no weight left at its start, where zeros would hide a fault."""
    torch.manual_seed(1)
    with torch.no_grad():
        for name, value in module.state_dict().items():
            if value.is_floating_point():
                value += by * (torch.rand_like(value) if "running_var" in name else torch.randn_like(value))
    return module.eval()


def bilinear(image, x, y):
    """One point of (C, H, W), with pixel centres on integers and zeros outside."""
    total = torch.zeros(image.shape[0])
    for row in (int(y // 1), int(y // 1) + 1):
        for column in (int(x // 1), int(x // 1) + 1):
            if 0 <= row < image.shape[1] and 0 <= column < image.shape[2]:
                total += (1 - abs(x - column)) * (1 - abs(y - row)) * image[:, row, column]
    return total
