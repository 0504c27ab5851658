"""Each module of the adapter beside its equation, computed the slow way."""

from itertools import product

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mosaic_ir.perception.enhancer import DeformableAttention, GatedUpdate
from mosaic_ir.perception.layers import attend, cell_centres
from mosaic_ir.perception.pool import AttentionFusion, DeformableSampling, PerceptionFusion
from tests.perception.networks import bilinear, stirred, tiny, tiny_config


def interleaved(rgb, thermal, axis=1):
    return torch.stack([rgb, thermal], axis + 1).flatten(axis, axis + 1)


@torch.no_grad()
def test_dfs_samples_the_visible_features_at_the_predicted_offsets():
    dfs = stirred(DeformableSampling(4, reach=2))
    rgb, thermal = torch.randn(2, 1, 4, 5, 7)
    kernel = torch.cat([dfs.rgb.weight, dfs.thermal.weight], 1)
    deep = F.conv2d(interleaved(rgb, thermal), kernel, dfs.rgb.bias, padding=2, groups=4)[0].permute(1, 2, 0)
    offsets = 2 * torch.tanh(
        F.gelu(F.layer_norm(deep, [4], dfs.norm.weight, dfs.norm.bias, 1e-6)) @ dfs.offset.weight[..., 0, 0].T
    )
    moved = dfs(rgb, thermal)[0]
    for y, x in product(range(5), range(7)):
        dx, dy = offsets[y, x].tolist()
        assert_close(
            moved[:, y, x], bilinear(rgb[0], min(max(x + dx, 0), 6), min(max(y + dy, 0), 4)), atol=1e-4, rtol=0
        )


def test_dfs_starts_as_the_identity_and_learns_to_undo_a_shift_of_either_sign():
    torch.manual_seed(0)
    dfs = DeformableSampling(16, reach=3)
    optimizer = torch.optim.Adam(dfs.parameters(), 0.02)

    def bands(shifts):
        scene = F.interpolate(torch.randn(len(shifts), 16, 6, 6), scale_factor=4, mode="bicubic")
        return torch.stack([each.roll(shift, 2) for each, shift in zip(scene, shifts, strict=True)]), scene

    rgb, thermal = bands([1])
    assert_close(dfs(rgb, thermal), rgb, atol=1e-4, rtol=0)
    for _ in range(200):
        rgb, thermal = bands([-1, 1, 0, -1, 1])
        optimizer.zero_grad()
        F.mse_loss(dfs(rgb, thermal), thermal).backward()
        optimizer.step()
    found = dfs.offsets(*bands([-1, 1]))[:, 4:-4, 4:-4].mean((1, 2))
    assert_close(found, torch.tensor([[-1.0, 0], [1, 0]]), atol=0.35, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize(("channel", "spatial"), [(True, True), (True, False), (False, False)])
def test_fafb(channel, spatial):
    block = stirred(AttentionFusion(8, channel, spatial))
    rgb, thermal = torch.randn(2, 2, 8, 6, 9)
    x = F.gelu(block.norm(F.conv2d(interleaved(rgb, thermal), block.mix.T[..., None, None], groups=8)))
    if channel:
        squeezed = F.adaptive_avg_pool2d(x, 1).flatten(1)
        x = torch.einsum("bchw,bc->bchw", x, torch.sigmoid(block.excite[2](F.relu(block.excite[0](squeezed)))))
    if spatial:
        x = x * torch.sigmoid(block.locate(torch.cat([x.max(1, keepdim=True).values, x.mean(1, keepdim=True)], 1)))
    assert_close(block(rgb, thermal), x)


def test_each_quarter_of_the_channels_is_fused_alone_with_its_own_kernel():
    fusion = stirred(PerceptionFusion(tiny_config(fafb_channel=False, fafb_spatial=False)))
    for part, kernel in enumerate((3, 3, 5, 7)):
        bands = torch.randn(2, 1, 16, 9, 9, requires_grad=True)
        fusion(*bands)[0, 4 * part, 4, 4].backward()
        wanted = torch.zeros_like(bands, dtype=torch.bool)
        reach = slice(4 - kernel // 2, 5 + kernel // 2)
        wanted[:, :, 4 * part : 4 * part + 4, reach, reach] = True
        assert torch.equal(bands.grad != 0, wanted)


@torch.no_grad()
def test_deformable_attention():
    attention = stirred(DeformableAttention(6, 4, heads=2))
    levels = [torch.randn(2, height, width, 6) for height, width in ((4, 8), (2, 4), (1, 2))]
    query = torch.randn(2, 8, 6)
    found = attention(query, cell_centres(query, 2, 4).flatten(0, 1), levels)
    for image, token in product(range(2), range(8)):
        offsets = attention.offsets(query[image, token]).view(2, 3, 4, 2)
        weights = attention.weights(query[image, token]).view(2, 12).softmax(1).view(2, 3, 4)
        heads = torch.zeros(2, 2)
        for head, level, point in product(range(2), range(3), range(4)):
            values = attention.value(levels[level][image]).permute(2, 0, 1)[2 * head : 2 * head + 2]
            dx, dy = offsets[head, level, point].tolist()
            x, y = (token % 4 + 0.5) / 4 * values.shape[2] - 0.5, (token // 4 + 0.5) / 2 * values.shape[1] - 0.5
            heads[head] += weights[head, level, point] * bilinear(values, x + dx, y + dy)
        assert_close(found[image, token], attention.out(heads.flatten()), atol=1e-4, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize("off", [None, "cfe_residual", "cfe_attention", "cfe_reset"])
def test_the_gated_update_follows_its_equations_and_leaves_padding_out_of_the_means(off):
    join = stirred(GatedUpdate(8, tiny_config(**{off: False} if off else {})))
    new, state = torch.randn(2, 5, 8)
    attended = new
    if off != "cfe_attention":
        layers = join.attention
        query, key = F.layer_norm(layers.query(new), [16]), F.layer_norm(layers.key(state), [16])
        attended = layers.out((query @ key.T / 4).softmax(1) @ layers.value(state)) + new * (off != "cfe_residual")
    means = torch.cat([attended[:4].mean(0), state[:4].mean(0)])
    z, r = join.update(means).sigmoid(), 1 if off == "cfe_reset" else join.reset(means).sigmoid()
    shares = torch.tensor([0.25, 0.25, 0.25, 0.25, 0])[None, :, None]
    assert_close(join(new[None], state[None], shares)[0], (1 - z) * r * state + z * attended)


@torch.no_grad()
def test_an_untrained_adapter_leaves_the_vit_unchanged():
    adapted, bare = tiny().backbone, tiny(adapter=False).backbone
    bare.vit.load_state_dict(adapted.vit.state_dict())
    bands = torch.randn(1, 4, 64, 96)
    assert_close(adapted(bands).stages, bare(bands).stages, atol=0, rtol=0)


def test_the_cpu_training_path_of_attention_equals_the_fused_one():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 10, 16).bfloat16()
    bias = torch.randn(2, 2, 10, 10).bfloat16()
    fused = attend(query, key, value, 2, bias)
    assert_close(attend(query.requires_grad_(), key, value, 2, bias), fused, atol=0.03, rtol=0)
