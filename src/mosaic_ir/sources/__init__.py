"""From what a user names to pairs that are ready to use: found, paired, read and aligned."""

from __future__ import annotations

from mosaic_ir.errors import MosaicError
from mosaic_ir.sources.inputs import Inputs
from mosaic_ir.sources.listing import some_of
from mosaic_ir.sources.pairing import Listing, find_pairs
from mosaic_ir.sources.source import Source
from mosaic_ir.sources.stills import StillSource
from mosaic_ir.sources.videos import VideoSource

__all__ = ["Inputs", "Source", "find_source", "list_inputs", "open_source", "open_videos"]


def open_source(inputs: Inputs, must_align: bool = True) -> Source:
    """The pictures that the inputs name or, where there are none, their one video or pair of videos.

    Without `must_align`, photos only illustrate the thermal band. Large ones are read at a reduced size, and one that
    cannot be aligned or read costs no frame.
    """
    source = find_source(inputs)
    source.must_align = must_align
    source.prepare()
    return source


def list_inputs(inputs: Inputs) -> Listing:
    if inputs.live:
        raise MosaicError(f"{inputs} is a camera. Use `mosaic watch` or read_pairs, or record it first.")
    return find_pairs(inputs.path, inputs.rgb, inputs.ir, own_results=False)


def find_source(inputs: Inputs) -> StillSource | VideoSource:
    """The same source before it is prepared, for looking at the bands as they were recorded."""
    listing = list_inputs(inputs)
    videos = [match for match in listing.matches if match.is_video]
    if len(videos) < len(listing.matches):
        if videos:
            listing.notes.append(
                f"{len(videos)} video(s) were passed over: {some_of([video.files[0] for video in videos])}. "
                "Name one to use it."
            )
        return StillSource(inputs, listing)
    if len(videos) > 1:
        raise MosaicError(f"{inputs} holds {len(videos)} recordings, such as {videos[0].files[0]}. Give one at a time.")
    return VideoSource(inputs, listing, videos[0])


def open_videos(inputs: Inputs) -> list[Source]:
    """A source for each recording, in order of name. Empty where the inputs hold pictures, which come first."""
    listing = list_inputs(inputs)
    if not all(match.is_video for match in listing.matches):
        return []
    sources: list[Source] = [VideoSource(inputs, listing, match) for match in listing.matches]
    for source in sources:
        source.prepare()
    return sources
