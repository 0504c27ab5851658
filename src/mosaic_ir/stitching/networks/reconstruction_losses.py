"""What the reconstruction network minimises. Its only targets are the warped views themselves."""

from __future__ import annotations

import huggingface_hub
import safetensors
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import vgg

from mosaic_ir.errors import MosaicError
from mosaic_ir.stitching.networks.reconstruction import Blend, Layers

VGG = "timm/vgg16.tv_in1k"


def seam_loss(picture: Tensor, layers: Layers) -> Tensor:
    """Along each view's edge the picture must be the other view, which goes on across it."""
    loss = picture.new_zeros(())
    for view, valid, other in ((layers.a, layers.valid_a, layers.valid_b), (layers.b, layers.valid_b, layers.valid_a)):
        seam = valid * functional.max_pool2d(other, 7, 1, 3) * functional.max_pool2d(1 - other, 7, 1, 3)
        loss = loss + ((picture - view).abs().mean(1, keepdim=True) * seam).sum() / seam.sum().clamp_min(1)
    return loss


def ghost_loss(blend: Blend, layers: Layers) -> Tensor:
    """Where the views differ, mixing them leaves a ghost, and changing from one to the other cuts a thing in two."""
    clash = layers.differences()[1].detach().abs().mean(1, keepdim=True).square()
    share = blend.share
    steps = share.diff(dim=2, append=share[:, :, -1:]).abs() + share.diff(dim=3, append=share[..., -1:]).abs()
    return (4 * (share * (1 - share) + steps) * clash).sum() / (clash.sum() + 1e-4 * layers.overlap.sum() + 1e-6)


class ContentLoss(nn.Module):
    """The distance of VGG features between each view and the part of the picture that it covers, in both bands."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.features = vgg.make_layers(vgg.cfgs["D"])[:layers].requires_grad_(False)
        try:
            path = huggingface_hub.hf_hub_download(VGG, "model.safetensors")
        except Exception as error:  # the hub's client passes on whatever its HTTP library raises
            raise MosaicError(
                f"cannot download {VGG} from the Hugging Face hub ({type(error).__name__}). "
                "Connect once, or train without it: --set content_weight=0"
            ) from error
        with safetensors.safe_open(path, "pt") as file:
            self.features.load_state_dict(
                {key: file.get_tensor(f"features.{key}") for key in self.features.state_dict()}
            )

    def forward(self, picture: Tensor, layers: Layers) -> Tensor:
        with torch.no_grad():
            wanted = self._describe(torch.cat([layers.a, layers.b]))
        return 2 * functional.mse_loss(
            self._describe(torch.cat([picture * layers.valid_a, picture * layers.valid_b])), wanted
        )

    def _describe(self, pictures: Tensor) -> Tensor:
        bands = torch.cat([pictures[:, :3], pictures[:, 3:].expand(-1, 3, -1, -1)])
        return self.features(((bands - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)).float()
