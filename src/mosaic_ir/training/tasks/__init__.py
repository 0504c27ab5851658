"""What can be trained: a recipe's `task` names its settings and its Task."""

from collections.abc import Callable

from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.task import Task
from mosaic_ir.training.tasks.fusion import FusionCropSettings, FusionTask
from mosaic_ir.training.tasks.homography import HomographySettings, HomographyTask
from mosaic_ir.training.tasks.perception import PerceptionTask
from mosaic_ir.training.tasks.perception_settings import PerceptionSettings
from mosaic_ir.training.tasks.reconstruction import ReconstructionSettings, ReconstructionTask

TASKS: dict[str, tuple[type[Recipe], Callable[..., Task]]] = {
    "perception": (PerceptionSettings, PerceptionTask),
    "fusion": (FusionCropSettings, FusionTask),
    "homography": (HomographySettings, HomographyTask),
    "reconstruction": (ReconstructionSettings, ReconstructionTask),
}
