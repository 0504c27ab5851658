"""Which visible file goes with which thermal one: by name, never by position."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.sources.card import pair_card, pair_numbered
from mosaic_ir.sources.listing import Named, expand, is_video, some_of

VISIBLE_NAMES = frozenset({"vi", "vis", "visible", "visual", "rgb", "color", "colour", "optical", "eo", "v", "w", "z"})
THERMAL_NAMES = frozenset({"ir", "inf", "infrared", "thermal", "therm", "tir", "lwir", "t"})

_LABEL_FOLDER = re.compile(r"(label|annotation)s?(?![a-z])[^/]*/|(^|/)(masks?|gt)/", re.IGNORECASE)
_UNLABELLED = re.compile(r"(?<![a-z])(to|no|not|non|un|for|needs?|with(out)?)[-_ ]?(label|annotation)", re.IGNORECASE)
_MASK_WORD = re.compile(r"[-_.](mask|label|gt|seg)\w*$", re.IGNORECASE)
# A word may touch digits, as in ir001. A letter may not run into them, or v2 and 2024-05-01T12 would name bands.
_BAND_WORD = re.compile(
    rf"(?<![a-z])({'|'.join(sorted(VISIBLE_NAMES | THERMAL_NAMES))})(?![a-z])(?:(?<=[a-z]{{2}})|(?!\d))", re.IGNORECASE
)


@dataclass(frozen=True)
class Match:
    name: str
    rgb: Path | None
    ir: Path | None
    together: bool = False  # one file, to be read for whatever bands it holds; under `ir` if it is surely thermal
    file_name: str = ""  # the first file's path below the input folder
    page: int = 0  # of files that hold several frames

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.rgb, self.ir) if path]

    @property
    def is_video(self) -> bool:
        return is_video(self.files[0])


@dataclass(frozen=True)
class Listing:
    matches: list[Match]
    orphans: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    named: bool = False  # the user named the files one by one


def find_pairs(
    path: str | Path | None, rgb: str | Path | None, ir: str | Path | None, own_results: bool = True
) -> Listing:
    if (path is None) == (rgb is None and ir is None):
        raise MosaicError("give either one path that holds the bands, or --rgb, --ir or both.")
    named = all(Path(given).is_file() for given in (path, rgb, ir) if given is not None)
    found = {given: expand(given, own_results) for given in (path, rgb, ir) if given is not None}
    both, visible, thermal = ({} if given is None else found[given].frames for given in (path, rgb, ir))
    if path is not None and named:
        listing = Listing([Match(Path(path).stem, Path(path), None, together=True)])
    elif path is not None:
        listing = _without_labels(both, Path(path))
    elif rgb is None or ir is None:
        alone = [Match(name, file, None) for file, name in visible.items()]
        listing = Listing(alone + [Match(name, None, file) for file, name in thermal.items()])
    elif named:
        if is_video(Path(rgb)) != is_video(Path(ir)):
            raise MosaicError(f"{rgb} and {ir} are a video and a picture. Give two videos, or two pictures.")
        listing = Listing([Match(Path(rgb).stem, Path(rgb), Path(ir))])
    elif Path(rgb).resolve() == Path(ir).resolve():
        listing = _without_labels(visible, Path(rgb))
    else:
        listing = _pair_up(_without(visible, thermal), _without(thermal, visible))
    if not listing.matches:
        first = listing.orphans[0]
        raise MosaicError(f"no file could be paired. {first.name}: {first.reason}")
    names = thermal | visible | both
    matches = [replace(match, file_name=names[match.files[0]] + match.files[0].suffix) for match in listing.matches]
    unread = dict.fromkeys(problem for each in found.values() for problem in each.unread)
    notes = dict.fromkeys(note for each in found.values() for note in each.notes)
    return Listing(_uniquely_named(matches), [*listing.orphans, *unread], [*listing.notes, *notes], named)


def _without_labels(files: Named, root: Path) -> Listing:
    """A folder holds masks if it is named so, and most of its files are named after frames that lie elsewhere."""
    suspects: defaultdict[Path, list[Path]] = defaultdict(list)
    for file, name in files.items():
        if _LABEL_FOLDER.search(name) and not _UNLABELLED.search(name):
            suspects[file.parent].append(file)
    others = [file for file in files if file.parent not in suspects]
    stems = {_without_band(file.stem) for file in others}
    masks = {
        folder
        for folder, group in suspects.items()
        if 2 * sum(_MASK_WORD.sub("", _without_band(file.stem)) in stems for file in group) >= len(group)
    }
    listing = _sort_out({file: name for file, name in files.items() if file.parent not in masks}, root)
    if masks:
        passed = [file for folder in masks for file in suspects[folder]]
        listing.notes.append(f"{len(passed)} label picture(s) were passed over: {some_of(passed)}.")
    return listing


def _sort_out(files: Named, root: Path) -> Listing:
    """Files of both bands under one folder, told apart by the names of their folders or else by their own."""
    shots = pair_numbered(files)
    if shots:
        paired = {file for shot in shots for file in shot}
        remaining = _sort_out({file: name for file, name in files.items() if file not in paired}, root)
        return replace(remaining, matches=remaining.matches + [Match(files[ir], rgb, ir) for rgb, ir in shots])
    by_folder: defaultdict[str | None, Named] = defaultdict(dict)
    by_stem: defaultdict[str | None, Named] = defaultdict(dict)
    for file, name in files.items():
        *folders, stem = name.split("/")
        banded = next((folder for folder in reversed(folders) if _band_of(folder)), "")
        rest = [_without_band(folder) if folder == banded else folder for folder in folders]
        by_folder[_band_of(banded)][file] = "/".join(filter(None, [*rest, stem]))
        by_stem[_band_of(stem)][file] = name
    listing = _pair_up(by_stem["rgb"], by_stem["ir"], root.resolve().name)
    if by_folder["rgb"] and by_folder["ir"]:
        in_folders = _pair_up(by_folder["rgb"], by_folder["ir"])
        if others := by_folder[None]:
            in_folders.notes.append(
                f"{len(others)} file(s) outside the bands' folders were passed over: {some_of(others)}."
            )
        if len(in_folders.matches) >= len(listing.matches):
            return in_folders
    if listing.matches:
        return replace(listing, matches=listing.matches + [_lone(*item) for item in by_stem[None].items()])
    return Listing([_lone(*item) for item in files.items()])


def _without(files: Named, others: Named) -> Named:
    """A folder or glob that takes in all of the other band's files as well is meant without them."""
    if others.keys() < files.keys():
        return {file: name for file, name in files.items() if file not in others}
    return files


def _lone(file: Path, name: str) -> Match:
    """A file without a partner. Its content tells its band, unless it lies in a folder named for one."""
    folder = file.absolute().parent.name.lower()
    if folder in THERMAL_NAMES:
        return Match(name, None, file, together=True)
    return Match(name, file, None, together=folder not in VISIBLE_NAMES)


def _pair_up(visible: Named, thermal: Named, fallback_name: str = "pair") -> Listing:
    visible, thermal = dict(visible), dict(thermal)
    total = max(len(visible), len(thermal))
    shots, spares = pair_card(visible, thermal)
    matches = [Match(_without_band(thermal.pop(ir)), rgb, ir) for rgb, ir in shots]
    for file in (*spares, *(rgb for rgb, _ in shots)):
        del visible[file]
    for rgb, ir in pair_numbered(visible | thermal):
        if rgb in visible and ir in thermal:
            matches.append(Match(thermal.pop(ir), rgb, ir))
            del visible[rgb]
    for simplify in (str, _without_band, _without_band_folders):
        rivals = _grouped(thermal, simplify)
        for key, group in _grouped(visible, simplify).items():
            if len(group) == len(rivals[key]) == 1:
                matches.append(Match(simplify(visible.pop(group[0])) or fallback_name, group[0], rivals[key][0]))
                del thermal[rivals[key][0]]
    orphans = []
    for own, other, band in ((visible, thermal, "thermal"), (thermal, visible, "visible")):
        partners = _grouped(other, _without_band)
        for file, name in own.items():
            if partners[_without_band(name).casefold(), is_video(file)]:
                reason = "several files of one band have this name. Keep one, or choose with a quoted glob"
            else:
                reason = f"no {band} frame. Expected one named {name}.*"
            orphans.append(Problem(str(file), f"{reason}; {len(matches)} of {total} frames were paired."))
    notes = (
        [f"{len(spares)} shots have a second visible photo, which was passed over: {some_of(spares)}."]
        if spares
        else []
    )
    return Listing(matches, orphans, notes)


def _grouped(files: Named, simplify: Callable[[str], str]) -> defaultdict[Hashable, list[Path]]:
    groups: defaultdict[Hashable, list[Path]] = defaultdict(list)
    for file, name in files.items():
        groups[simplify(name).casefold(), is_video(file)].append(file)
    return groups


def _band_of(name: str) -> str | None:
    word = _band_word(name)
    return word and ("rgb" if word[0].lower() in VISIBLE_NAMES else "ir")


def _band_word(name: str) -> re.Match[str] | None:
    """The word that names a band: a whole word before a single letter, and then the last."""
    return max(_BAND_WORD.finditer(name), key=lambda word: (len(word[0]) > 1, word.start()), default=None)


def _without_band(name: str) -> str:
    folder, slash, stem = name.rpartition("/")
    if word := _band_word(stem):
        stem = "_".join(filter(None, (stem[: word.start()].rstrip("_-. "), stem[word.end() :].lstrip("_-. "))))
    return folder + slash + stem if stem else folder


def _without_band_folders(name: str) -> str:
    *folders, stem = name.split("/")
    kept = [folder for folder in folders if folder.lower() not in VISIBLE_NAMES | THERMAL_NAMES]
    return _without_band("/".join([*kept, stem]))


def _uniquely_named(matches: Iterable[Match]) -> list[Match]:
    """Results are filed by name, perhaps on a disk that ignores case, so 1.jpg and 1.png must not share one."""
    matches, taken = sorted(matches, key=lambda match: (match.name, match.files)), set()
    counts = Counter(match.name.casefold() for match in matches)
    for index, match in enumerate(matches):
        name = match.name
        while name.casefold() in taken or (name != match.name and counts[name.casefold()]):
            name += "_" + match.files[0].suffix[1:]
        taken.add(name.casefold())
        matches[index] = replace(match, name=name)
    return matches
