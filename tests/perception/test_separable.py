import numpy as np
import pytest
import torch

from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import write_model
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.separable import Separable
from mosaic_ir.training.recipe_file import read_recipe
from mosaic_ir.training.starting_point import starting_network
from tests.perception.networks import FAST, stirred, tiny

WIDE = FAST | {"pyramid_widths": (48, 64, 16), "fpn_widths": (16, 16, 48, 16)}


def started_from(network, folder, **changes):
    write_model(path := folder / "m.safetensors", network.model_file())
    return starting_network("tiny", changes, str(path))[0].eval()


def maps(network):
    bands = torch.randn(1, 4, 64, 96, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        return torch.cat([each.flatten() for each in network.features(bands).details])


def test_wide_layers_keep_the_share_of_their_arithmetic():
    whole, split = tiny(**WIDE), tiny(**WIDE, separable=0.5)
    layers = {name: layer for name, layer in split.named_modules() if isinstance(layer, Separable)}
    assert {layer.out_channels for layer in layers.values()} == {48, 64}
    for name, layer in layers.items():
        count = sum(weight.numel() for weight in layer.parameters())
        assert count / whole.get_submodule(name).weight.numel() == pytest.approx(0.5, abs=0.06)


def test_joining_the_halves_and_splitting_them_again_changes_nothing(tmp_path):
    split = stirred(tiny(**WIDE, separable=0.5), 0.02)
    whole = started_from(split, tmp_path, separable=None)
    assert not any(isinstance(layer, Separable) for layer in whole.modules())
    again, wider = started_from(whole, tmp_path, separable=0.5), started_from(split, tmp_path, separable=0.8)
    for other in (whole, again, wider):
        np.testing.assert_allclose(maps(other), maps(split), atol=1e-4)


def test_a_larger_share_stays_closer_to_the_whole_layers(tmp_path):
    whole = stirred(tiny(**WIDE), 0.02)
    errors = [(maps(started_from(whole, tmp_path, separable=share)) - maps(whole)).norm() for share in (0.25, 0.5, 1)]
    assert errors[0] > errors[1] > errors[2]


def test_the_stored_and_merged_network_gives_the_same(tmp_path):
    split = stirred(tiny(**WIDE, separable=0.5), 0.02)
    write_model(path := tmp_path / "m.safetensors", split.model_file())
    stored = Mosaic.load(path)
    before = maps(stored)
    np.testing.assert_allclose(before, maps(split), atol=0.01)
    np.testing.assert_allclose(maps(stored.merged()), before, atol=1e-4)


def test_true_is_no_share():
    with pytest.raises(MosaicError, match="separable"):
        read_recipe("finetune", ["model.separable=true"])


def test_a_start_of_other_widths_is_refused(tmp_path):
    with pytest.raises(MosaicError):
        started_from(tiny(**WIDE), tmp_path, separable=1, pyramid_widths=(48, 256, 16))
