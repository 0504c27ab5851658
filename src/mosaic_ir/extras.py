"""The parts of the install that are optional, and the one line that asks for them."""

from importlib.util import find_spec

from mosaic_ir.errors import MosaicError

MODULES = {
    "train": ("torch", "torchvision", "timm", "tensorboard", "huggingface_hub", "onnx", "onnxscript"),
    "label": ("torch", "torchvision", "transformers"),
    "brisque": ("brisque",),
}


def require(extra: str, purpose: str) -> None:
    """Call this before importing what the extra brings: `require("train", "--method network")`."""
    if not all(map(find_spec, MODULES[extra])):
        raise missing(extra, purpose)


def missing(extra: str, purpose: str) -> MosaicError:
    return MosaicError(f'{purpose} needs the extra `{extra}`. In a clone of the project, run: pip install ".[{extra}]"')


def extra_of(module: str) -> str | None:
    return next((extra for extra, modules in MODULES.items() if module.partition(".")[0] in modules), None)
