import typer

from mosaic_ir.cli import options
from mosaic_ir.cli.outcome import finish


def inspect(
    path: options.Together = None,
    rgb: options.Rgb = None,
    ir: options.Ir = None,
    rig: options.RigFile = None,
    black_hot: options.BlackHot = False,
    palette: options.Palette = None,
    emissivity: options.Emissivity = None,
    reflected: options.Reflected = None,
) -> None:
    """Print what files or a data set hold, and what is wrong with them."""
    from mosaic_ir.inputs import Inputs
    from mosaic_ir.jobs.inspect import inspect

    finish(inspect(Inputs(path, rgb, ir, rig, black_hot, emissivity, reflected, palette), typer.echo))
