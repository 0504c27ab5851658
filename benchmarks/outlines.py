"""How well `mosaic label --masks` outlines a data set's boxes, by the IoU with that set's own masks.

usage: outlines.py DATA, a folder with both boxes and masks, such as a part of MSRS
"""

import sys
import tempfile
from pathlib import Path

from mosaic_ir.datasets.layouts import open_dataset
from mosaic_ir.formats.labels.draft import read_draft
from mosaic_ir.jobs.label import LabelOptions, label
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.results import Prediction
from mosaic_ir.sources import Inputs


def main(data: str) -> None:
    truth = open_dataset(data)
    originals = {sample.name: sample for samples in truth.splits.values() for sample in samples}
    scorer = Scorer(mask_classes=truth.mask_classes)
    with tempfile.TemporaryDirectory() as folder:
        label(Inputs(data), Path(folder), LabelOptions(masks=True))
        sources, made = {frame.name: frame.source for frame in read_draft(Path(folder)).frames}, open_dataset(folder)
        for sample in (sample for samples in made.splits.values() for sample in samples):
            outlines = Prediction(mask=sample.load().mask, mask_classes=made.mask_classes)
            scorer.update(originals[sources[sample.name]].load(), outlines)
    print({name: round(value) for name, value in scorer.compute().items() if name.startswith("mIoU/") and value})


if __name__ == "__main__":
    main(sys.argv[1])
