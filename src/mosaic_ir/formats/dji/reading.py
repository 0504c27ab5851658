"""An R-JPEG's degrees: from the user's SDK, else by our formula for its encoding, else counts and the reason."""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from mosaic_ir.formats.dji import sdk
from mosaic_ir.formats.dji.curves import girp_formula, h20t_formula, xts_formula
from mosaic_ir.formats.dji.formula import FITTED, Formula, Settings, UnknownVariantError, check_ranges
from mosaic_ir.formats.dji.iirp import iirp_formula
from mosaic_ir.formats.dji.rjpeg import RJpeg, split_rjpeg
from mosaic_ir.formats.images import Header, upright
from mosaic_ir.formats.radiometry import AS_RECORDED, NoCalibrationError, Overrides, convert_counts, saturation_note
from mosaic_ir.thermal import Radiometry, Thermal

_ORIGIN = "DJI R-JPEG"
_FORMULAS = {"iirp": iirp_formula, "m2ea": iirp_formula, "girp": girp_formula, "h20t": h20t_formula, "xts": xts_formula}
_Measured = tuple[np.ndarray, Settings, str]  # degrees, their settings, and the method


def read_dji(header: Header, path: Path, overrides: Overrides = AS_RECORDED) -> Thermal:
    file = split_rjpeg(header, path)
    formula, measured, notes = find_formula(file), None, []
    usable = overrides
    if formula:
        usable = Overrides(**{name: value for name, value in overrides.given.items() if name in formula.ranges})
        check_ranges(usable, formula.ranges, path)
    if (library := sdk.configured_library()) and not _air_is_ours(formula, usable):
        try:
            measured = _by_sdk(library, path, file, formula, usable)
        except sdk.SdkRefusalError as refusal:
            notes.append(f"DJI's SDK {refusal}.")
    if measured is None and formula:
        measured = _by_formula(file, formula, usable)
    if measured is None or not (overrides.given or np.isfinite(measured[0]).any()):
        way_out = " ".join(notes) or f"Set {sdk.VARIABLE} to the folder of DJI's Thermal SDK to get degrees."
        reason = f"The values are sensor counts, since MOSAIC has no formula for this file's encoding. {way_out}"
        if overrides.given:
            raise NoCalibrationError(f"{path} cannot take {overrides.options}. {reason}")
        return Thermal(upright(file.counts, header.orientation), "counts", origin=_ORIGIN, note=reason)

    degrees, settings, method = measured
    if not np.isfinite(degrees).any():
        raise overrides.leave_no_temperature(path)
    used = {
        name: round(float(value), 3)
        for name, value in settings._asdict().items()
        if value is not None and (formula is None or name in formula.ranges)
    }
    unused = [name for name in overrides.given if name not in used]
    notes += [f"--{name} was not used: it has no effect on this camera's degrees." for name in unused]
    note = " ".join([*notes, saturation_note(degrees)]).strip()
    farthest = formula.ranges["distance"][1] if formula and "distance" in formula.ranges else None
    radiometry = Radiometry(**used, overridden=len(unused) < len(overrides.given), method=method, farthest=farthest)
    return Thermal(upright(degrees, header.orientation), "celsius", radiometry, _ORIGIN, note=note)


def _by_sdk(library: Path, path: Path, file: RJpeg, formula: Formula | None, overrides: Overrides) -> _Measured:
    degrees, settings = sdk.measure(library, path, overrides)
    if formula:  # it knows which of the settings that the SDK lists take effect
        ours, settings, _ = _by_formula(file, formula, overrides)
        degrees[(degrees == 0) & ~(ours > -100)] = np.nan  # its answer, for some cameras, where no temperature fits
    return degrees, settings, "DJI's Thermal SDK"


def _by_formula(file: RJpeg, formula: Formula, overrides: Overrides) -> _Measured:
    settings = formula.recorded._replace(**overrides.given)
    if formula.one_ambient and overrides.air is None:
        # The SDK takes it from the file's air temperature, and from the reflected one once any setting is changed.
        ambient = settings.reflected if overrides.given or settings.air is None else settings.air
        settings = settings._replace(reflected=ambient, air=ambient)
    degrees = convert_counts(file.counts, lambda counts: formula.to_celsius(counts, settings))
    if _air_is_ours(formula, overrides):
        return degrees, settings, "MOSAIC's formula, with an air temperature that DJI's SDK ignores for this camera"
    if formula.accuracy == FITTED and settings.emissivity < 0.5:
        return degrees, settings, "MOSAIC's formula, fitted to DJI's SDK and further from it at so low an emissivity"
    return degrees, settings, f"MOSAIC's formula, {formula.accuracy}"


def _air_is_ours(formula: Formula | None, overrides: Overrides) -> bool:
    return formula is not None and formula.one_ambient and overrides.air is not None


def find_formula(file: RJpeg) -> Formula | None:
    try:
        formula = _FORMULAS[file.encoding](file)
    except (UnknownVariantError, LookupError, ValueError, struct.error):
        return None
    for name, (low, high) in formula.ranges.items():
        # A camera may record a greater distance than can be set.
        if name != "distance" and not low <= round(getattr(formula.recorded, name), 4) <= high:
            return None
    return formula
