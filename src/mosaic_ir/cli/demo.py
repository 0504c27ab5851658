from pathlib import Path

from mosaic_ir.cli import options


def demo(
    out: options.Out = Path("out/demo"),
    model: options.Model = "street",
    min_score: options.MinScore = 0.5,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Run the whole chain on a rendered night street."""
    from mosaic_ir.jobs.demo import demo

    demo(out, model, min_score=min_score, device=device, overwrite=overwrite)
