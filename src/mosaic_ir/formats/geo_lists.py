"""Lists of places, as GeoJSON for a GIS and as KML for Google Earth and phones."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from mosaic_ir.formats.writing import write_bytes

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Placemark:
    name: str
    description: str
    place: tuple[float, float] | None  # longitude, latitude
    properties: Mapping[str, object]


def write_geojson(path: Path, marks: Sequence[Placemark]) -> None:
    """One without a place has a null geometry, as RFC 7946 asks."""
    features = [
        {
            "type": "Feature",
            "geometry": mark.place and {"type": "Point", "coordinates": [round(each, 8) for each in mark.place]},
            "properties": dict(mark.properties),
        }
        for mark in marks
    ]
    write_bytes(path, json.dumps({"type": "FeatureCollection", "features": features}, indent=1).encode())


def write_kml(path: Path, title: str, marks: Sequence[Placemark]) -> None:
    """Of those that have a place."""

    def add(parent: ElementTree.Element, tag: str, text: object = "", **attributes: str) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag, attributes)
        element.text = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", str(text))
        return element

    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add(root, "Document")
    add(document, "name", title)
    for mark in marks:
        if mark.place:
            placemark = add(document, "Placemark")
            add(placemark, "name", mark.name)
            add(placemark, "description", html.escape(mark.description).replace("\n", "<br>"))  # viewers read HTML here
            data = add(placemark, "ExtendedData")
            for key, value in mark.properties.items():
                add(add(data, "Data", name=key), "value", "" if value is None else value)
            add(add(placemark, "Point"), "coordinates", "{:.8f},{:.8f}".format(*mark.place))
    ElementTree.indent(root)
    write_bytes(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))
