"""A threshold that the user gives holds for one unit: five degrees are not five counts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.bands import read_thermal
from mosaic_ir.report.readings import UNITS
from mosaic_ir.sources import Inputs, Source
from mosaic_ir.sources.source import spread
from mosaic_ir.thermal import Thermal, Unit

_SAMPLED = 24
_PREFERRED: tuple[Unit, ...] = ("celsius", "degrees", "counts")


def check_delta(delta: float | None, option: str) -> None:
    if delta is not None and not 0 < delta < float("inf"):
        raise MosaicError(f"{option} takes a difference above 0, such as 5 degrees, not {delta:g}.")


@dataclass(frozen=True)
class Threshold:
    delta: float | None  # None: each scene sets its own
    unit: Unit | None = None  # None: whichever the frames have

    @classmethod
    def of(cls, delta: float | None, inputs: Inputs, source: Source) -> Threshold:
        """For degrees if a sample of the frames has any, and else for counts."""
        if delta is None:
            return cls(delta)
        if source.fps:
            with suppress(MosaicError):
                for bands in source.sample(1):
                    return cls(delta, bands.thermal.unit if bands.thermal else None)
            return cls(delta)
        # One of each kind of file comes first, so that a few from a second camera are not missed.
        kinds = {
            (match.files[-1].parent, match.files[-1].suffix, match.files[-1].name[:3]): match
            for match in source.matches
        }
        some = [each[index] for each in (list(kinds.values()), source.matches) for index in spread(len(each), _SAMPLED)]
        units = set()
        for match in dict.fromkeys(some):
            with suppress(MosaicError):  # it is listed in its turn
                units.add(read_thermal(match.files[-1], inputs.thermal_options.as_recorded, match.page).unit)
            if "celsius" in units:
                break
        return cls(delta, next((unit for unit in _PREFERRED if unit in units), "celsius"))

    @property
    def words(self) -> str:
        if self.delta is None:
            return "set by each scene"
        return f"{self.delta:g}{UNITS[self.unit][1] if self.unit else ''}"

    def delta_for(self, thermal: Thermal | None) -> float | None:
        return self.delta if thermal and self.unit in (None, thermal.unit) else None

    def notes(self, units: set[Unit]) -> list[str]:
        others = sorted(units - {self.unit, "display"}) if self.unit else []
        said = f"The threshold of {self.delta or 0:g} holds for the frames in {self.unit}."
        return [f"{said} Those in {' or '.join(others)} were searched with their scene's own."] * bool(others)
