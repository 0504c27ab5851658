"""The steps around the network, in ONNX's text form: `models.scaling` before it, and the way back after it."""

from __future__ import annotations

import onnx

from mosaic_ir.inference.backend import Contract
from mosaic_ir.inference.onnx_backend import INNER
from mosaic_ir.models import scaling

_BEFORE = """
before (uint8[height, width, 3] rgb, float[height, width] thermal) => (float[1, 4, ?, ?] net_bands)
<float size = {{{size}}}, float zero = {{0}}, float half = {{0.5}}, float multiple = {{32}}, float two = {{2}},
 float huge = {{3e38}}, int64 one = {{1}}, int64[1] first = {{0}}, int64[1] flat = {{-1}},
 int64[2] front = {{0, 1}}, int64[2] back = {{2, 3}}, int64[2] starts = {{0, 0}}, int64[2] pair = {{1, 1}},
 int64 sampled = {{{SAMPLED_SIDE}}}, float[3] quantiles = {{{quantiles}}}, float gain = {{{THERMAL_GAIN}}},
 float least = {{1e-6}}, float top = {{{THERMAL_BOUND}}}, float bottom = {{-{THERMAL_BOUND}}},
 float white = {{255}}, float gamma = {{{VISIBLE_GAMMA}}}, float floor = {{{VISIBLE_FLOOR}}}>
{{
    frame_hw = Shape(thermal)
    frame_sides = Cast<to = 1>(frame_hw)
    {sides}
    stretched = Mul(sides, size)
    fitted = Div(stretched, longer)
    blocks = Div(fitted, multiple)
    raised = Add(blocks, half)
    whole = Floor(raised)
    enough = Max(whole, two)
    view_sides = Mul(enough, multiple)
    view_hw = Cast<to = 7>(view_sides)

    frame_longer = ReduceMax<keepdims = 0>(frame_hw)
    frame_skip = Div(frame_longer, sampled)
    frame_step = Add(frame_skip, one)
    frame_steps = Mul(frame_step, pair)
    thinned = Slice(thermal, starts, frame_hw, front, frame_steps)
    sample = Reshape(thinned, flat)
    magnitude = Abs(sample)
    finite = Less(magnitude, huge)
    padded = Where(finite, sample, huge)
    length = Shape(padded)
    ordered, order = TopK<largest = 0>(padded, length)
    counted = Cast<to = 1>(finite)
    count = ReduceSum<keepdims = 0>(counted)
    unit = Cast<to = 1>(one)
    last = Sub(count, unit)
    places = Mul(quantiles, last)
    indices = Cast<to = 7>(places)
    levels = Gather(ordered, indices)
    low, median, high = Split<num_outputs = 3>(levels)
    span = Sub(high, low)
    spread = Max(span, least)
    factor = Div(gain, spread)
    centred = Sub(thermal, median)
    linear = Mul(centred, factor)
    compressed = Asinh(linear)
    bounded = Clip(compressed, bottom, top)
    unknown = IsNaN(thermal)
    patched = Where(unknown, zero, bounded)
    thermal_map = Unsqueeze(patched, front)
    thermal_band = Resize<mode = "linear", antialias = 1, axes = [2, 3]>(thermal_map, , , view_hw)

    planes = Transpose<perm = [2, 0, 1]>(rgb)
    bytes = Unsqueeze(planes, first)
    floats = Cast<to = 1>(bytes)
    view = Resize<mode = "linear", antialias = 1, axes = [2, 3]>(floats, , , view_hw)
    shares = Div(view, white)
    lifted = Pow(shares, gamma)
    view_longer = ReduceMax<keepdims = 0>(view_hw)
    view_skip = Div(view_longer, sampled)
    view_step = Add(view_skip, one)
    view_steps = Mul(view_step, pair)
    seen = Slice(lifted, starts, view_hw, back, view_steps)
    mean = ReduceMean(seen)
    apart = Sub(seen, mean)
    squares = Mul(apart, apart)
    variance = ReduceMean(squares)
    deviation = Sqrt(variance)
    divisor = Add(deviation, floor)
    level = Sub(lifted, mean)
    rgb_band = Div(level, divisor)
    net_bands = Concat<axis = 1>(rgb_band, thermal_band)
}}
"""
_KEPT_SHAPE = "sides = Identity(frame_sides) longer = ReduceMax(frame_sides)"
_SQUARE = "sides = Cast<to = 1>(pair) longer = Cast<to = 1>(one)"

_BOXES = """
after () => (float[100, 4] boxes, float[100] scores, int64[100] labels) <int64[4] xyxy = {1, 0, 1, 0}> {
    seen_hw = Shape<start = 2>(net_bands)
    seen_sides = Cast<to = 1>(seen_hw)
    zoom_hw = Div(frame_sides, seen_sides)
    zoom = Gather(zoom_hw, xyxy)
    seen_boxes = Squeeze(net_boxes, first)
    boxes = Mul(seen_boxes, zoom)
    scores = Squeeze(net_scores, first)
    labels = Squeeze(net_labels, first)
}
"""
_MASK = """
after () => (uint8[height, width] mask) {
    mask_layers = Resize<mode = "linear", axes = [2, 3]>(net_mask_logits, , , frame_hw)
    mask_classes = ArgMax<axis = 1>(mask_layers)
    mask_ids = Squeeze(mask_classes, front)
    mask = Cast<to = 2>(mask_ids)
}
"""
_SALIENCY = """
after () => (float[height, width] saliency) {
    saliency_layers = Resize<mode = "linear", axes = [2, 3]>(net_saliency_logits, , , frame_hw)
    saliency_layer = Squeeze(saliency_layers, front)
    saliency = Sigmoid(saliency_layer)
}
"""


def framed(network: onnx.ModelProto, contract: Contract) -> onnx.ModelProto:
    """From recorded frames to boxes, a mask and saliency in their pixels."""
    sides, quantiles = _SQUARE if contract.square else _KEPT_SHAPE, ", ".join(map(str, scaling.QUANTILES))
    before = onnx.parser.parse_graph(
        _BEFORE.format(**vars(scaling), size=contract.size, sides=sides, quantiles=quantiles)
    )
    heads = {_BOXES: contract.box_classes, _MASK: contract.mask_classes, _SALIENCY: contract.saliency}
    after = [onnx.parser.parse_graph(text) for text, present in heads.items() if present]
    inner = onnx.compose.add_prefix_graph(network.graph, INNER)
    parts = [before, inner, *after]
    graph = onnx.helper.make_graph(
        nodes=[node for part in parts for node in part.node],
        name="mosaic",
        inputs=before.input,
        outputs=[output for part in after for output in part.output],
        initializer=[value for part in parts for value in part.initializer],
        value_info=[*inner.input, *inner.output],
    )
    return onnx.helper.make_model(
        graph, opset_imports=network.opset_import, ir_version=network.ir_version, producer_name="mosaic-ir"
    )
