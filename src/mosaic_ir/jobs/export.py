"""`mosaic export`: an ONNX file, written only once it has agreed with the original."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.errors import MosaicError
from mosaic_ir.extras import require
from mosaic_ir.formats.writing import check_output, write_bytes
from mosaic_ir.models.model_file import find_model, read_model
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import say
from mosaic_ir.sources import Inputs, open_source

COMPARED_FRAMES = 12
LEAST_AGREEMENT = {False: 0.97, True: 0.9}  # by whether the export is quantised


def export(name: str, out: Path, size: int | None, int8: bool, data: Sequence[Path], overwrite: bool) -> None:
    require("train", "`mosaic export`")
    kind = read_model(name).kind
    if out.suffix != ".onnx" or out.is_dir():
        raise MosaicError(f"-o {out} must name a file that ends in .onnx.")
    if kind not in ("perception", "fusion"):
        raise MosaicError(f"{name} is a {kind} model. Models that predict or fuse can be exported.")
    if kind == "fusion" and (int8 or size):
        raise MosaicError("a fusion model runs at the frame's size and in floats. Leave out --int8 and --size.")
    check_output(out, [find_model(name)], overwrite=overwrite)
    frames = [pair for path in data for pair in _read(path, max(2 * COMPARED_FRAMES // len(data), 2))]
    frames = frames or list(_rendered(8 if int8 else 2))
    # Where there are enough, the export is judged on other frames than it was calibrated on.
    pairs, calibration = (frames[1::2], frames[::2]) if len(frames) > COMPARED_FRAMES else (frames, frames)
    say(f"exporting {name}; this takes a few minutes")

    from mosaic_ir.exporting.fusion import export_fusion
    from mosaic_ir.exporting.perception import export_perception

    if kind == "fusion":
        model, shares = export_fusion(name, pairs)
    else:
        model, shares = export_perception(name, pairs, size, calibration if int8 else ())
    seen = f"{len(pairs)} {'frames of ' + ', '.join(map(str, data)) if data else 'rendered frames'}"
    found = ", ".join(f"{share:.1%} of {what}" for what, share in shares.items()) or "finding no box"
    if min(shares.values(), default=1) < LEAST_AGREEMENT[int8]:
        way_out = "Give typical frames with --data, or leave out --int8." if int8 else "Upgrade torch and onnxruntime."
        raise MosaicError(f"nothing was written: on {seen}, the export agrees with {name} only in {found}. {way_out}")
    write_bytes(out, model.SerializeToString())
    print(f"wrote {out}. On {seen} it agrees with {name} in {found}.")


def _read(data: Path, count: int) -> list[Pair]:
    source = open_source(Inputs(data))
    spread = source.pairs(shard=(0, max((source.count or 0) // count, 1)))
    pairs = [pair.aligned() for pair in islice(spread, count) if isinstance(pair, Pair)]
    if not pairs:
        raise MosaicError(f"no frame of {data} could be read. `mosaic inspect` says why.")
    return pairs


def _rendered(count: int) -> Iterator[Pair]:
    for seed in range(count):
        yield (render_street(seed, (321, 481), night=False) if seed % 2 else render_street(seed)).pair
