from pathlib import Path

from mosaic_ir.cli import options


def demo(
    out: options.Out = Path("out/demo"),
    model: options.Model = "street",
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Run the whole chain on a rendered night street."""
    from mosaic_ir.jobs.demo import demo

    demo(out, model, device=device, overwrite=overwrite)
