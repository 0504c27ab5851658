"""Tiny data sets in each native layout, with the quirks of the real downloads. All show the same few objects."""

import json
import zlib

import cv2
import numpy as np
from PIL import Image

HEIGHT, WIDTH = 96, 128
PERSON, CAR = (16, 12, 40, 84), (64, 48, 112, 72)
OBJECTS = (("person", PERSON), ("car", CAR))


def bands(name):
    rng = np.random.default_rng(zlib.crc32(str(name).encode()))
    rgb = cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (WIDTH, HEIGHT))
    return rgb, (rng.integers(40, 60, (HEIGHT, WIDTH)) + 80 * mask()).astype(np.uint8)


def mask():
    ids = np.zeros((HEIGHT, WIDTH), np.uint8)
    for label, (x0, y0, x1, y1) in ((1, CAR), (2, PERSON)):
        ids[y0:y1, x0:x1] = label
    return ids


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def save_pair(visible, thermal, paint=lambda grey: grey):
    rgb, grey = bands(visible.parts[-3:])
    save(visible, rgb)
    save(thermal, paint(grey))


def three_channels(grey):
    return np.dstack([grey] * 3)


def voc(objects=OBJECTS, tags=("xmin", "ymin", "xmax", "ymax"), extra="<difficult>0</difficult>"):
    def item(name, box):
        corners = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, box, strict=True))
        return f"  <object><name>{name}</name>{extra}<bndbox>{corners}</bndbox></object>\n"

    return f"<annotation>\n{''.join(item(*each) for each in objects)}</annotation>\n"


def yolo(classes, end=""):
    def line(name, box):
        low, high = np.reshape(box, (2, 2)) / (WIDTH, HEIGHT)
        return " ".join(map(str, [classes.index(name), *(low + high) / 2, *(high - low)])) + f"{end}\n"

    return "".join(line(*each) for each in OBJECTS)


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def coco(files):
    ids = {"car": 7, "person": 3}
    return {
        "images": [{"id": 10 + number, "file_name": file} for number, file in enumerate(files)],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
        "annotations": [
            {"image_id": 10 + number, "category_id": ids[name], "bbox": xywh(box)}
            for number in range(len(files))
            for name, box in OBJECTS
        ],
    }


def cvat(files):
    corners = (
        " ".join(f'{key}="{value}"' for key, value in zip(("xtl", "ytl", "xbr", "ybr"), box, strict=True))
        for _, box in OBJECTS
    )
    boxes = "".join(f'<box label="{name}" {each}/>' for (name, _), each in zip(OBJECTS, corners, strict=True))
    images = "".join(f'<image name="{file}" width="{WIDTH}" height="{HEIGHT}">{boxes}</image>\n' for file in files)
    return f"<annotations>\n<version>1.1</version>\n{images}</annotations>\n"


def label_studio(files):
    def result(name, box):
        percent = (100 * np.divide(xywh(box), (WIDTH, HEIGHT) * 2)).tolist()
        value = dict(zip(("x", "y", "width", "height"), percent, strict=True)) | {"rectanglelabels": [name]}
        return {"type": "rectanglelabels", "original_width": WIDTH, "original_height": HEIGHT, "value": value}

    addresses = (f"/data/upload/1/1a2b3c4d-{file}" for file in files)
    return [{"data": {"image": each}, "annotations": [{"result": [result(*o) for o in OBJECTS]}]} for each in addresses]


def flir(root):
    home = root / "align"
    for split, numbers in (("train", (2, 3)), ("validation", (8864, 8865))):
        names = [f"FLIR_{number:05}" for number in numbers]
        for name in names:
            save_pair(home / f"JPEGImages/{name}_RGB.jpg", home / f"JPEGImages/{name}_PreviewData.jpeg")
            save(home / f"JPEGImages/{name}_mask.jpg", mask())
            save(home / f"Annotations/{name}_PreviewData.xml", voc([("dog", (1, 1, 9, 9)), *OBJECTS]))
        save(home / f"align_{split}.txt", "".join(f"{name}_PreviewData\n" for name in names))
    return root


def llvip(root):
    for split, name in (("train", "010001"), ("train", "010002"), ("test", "190001"), ("test", "190002")):
        save_pair(root / f"visible/{split}/{name}.jpg", root / f"infrared/{split}/{name}.jpg", three_channels)
        save(root / f"Annotations/{name}.xml", voc([] if name == "190002" else OBJECTS[:1]))
    return root


def mfnet(root):
    for name in ("00001D", "00002N", "00003D", "00004D", "00005N"):
        save(root / f"images/{name}.png", np.dstack(bands(name)))
        save(root / f"labels/{name}.png", mask())
    lists = {"train": "00001D 00001D_flip 00002N 00002N_flip", "val": "00003D", "test": "00004D 00005N"}
    for split, names in (lists | {"test_day": "00004D", "test_night": "00005N"}).items():
        save(root / f"{split}.txt", names.replace(" ", "\n"))
    return root


def msrs(root):
    for split, name in (("train", "00001D"), ("train", "00002N"), ("test", "00004N"), ("test", "00055D")):
        save_pair(root / f"{split}/vi/{name}.png", root / f"{split}/ir/{name}.png")
        save(root / f"{split}/Segmentation_labels/{name}.png", mask())
    return root


def m3fd_voc(root):
    for name in ("00000", "00001"):
        save_pair(root / f"Vis/{name}.png", root / f"Ir/{name}.png", three_channels)
        save(root / f"Annotation/{name}.xml", voc([("People", PERSON), ("Car", CAR)]))
    return root


def m3fd_yolo(root):
    for split, name in (("train", "00000"), ("val", "00001")):
        save_pair(root / f"vi/{name}.png", root / f"ir/{name}.png")
        save(root / f"labels/{name}.txt", yolo(["car", "bus", "person"]))
        save(root / f"meta/{split}.txt", f"{name}.png\n")
    save(root / "classes.txt", "Car\nBus\nPeople\n")
    return root


def kaist(root):
    lists = {"train-all-02": ("set00/V000/I00001", "set03/V000/I00001")}
    lists["test-all-20"] = ("set06/V000/I00019", "set09/V000/I00019")
    objects = [("person", xywh(PERSON)), ("person", (50, 10, 8, 20)), ("people", xywh(CAR))]
    for listing, names in lists.items():
        for name in names:
            video, frame = name.rsplit("/", 1)
            save_pair(*(root / f"images/{video}/{band}/{frame}.jpg" for band in ("visible", "lwir")), three_channels)
            save(root / f"annotations-xml-new/{name}.xml", voc(objects, "xywh", "<occlusion>0</occlusion>"))
        save(root / f"imageSets/{listing}.txt", "".join(f"{name}\r\n" for name in names))
    return root


def vt1000(root, names=("1", "01")):
    for name in names:
        save_pair(
            root / f"RGB/{name}.jpg",
            root / f"T/{name}.jpg",
            lambda grey: cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO)[..., ::-1],
        )
        save(root / f"GT/{name}.png", three_channels(np.uint8([0, 128, 129])[mask()]))
    return root


def vt5000(root):
    vt1000(root / "Train")
    vt1000(root / "Test", ("2", "3"))
    return root


def own_coco(root):
    for split, names in (("train", ("a", "b")), ("val", ("c", "d"))):
        for name in names:
            save_pair(root / f"rgb/{name}.jpg", root / f"thermal/{name}.tiff", lambda grey: grey.astype(np.uint16) * 40)
        save(root / f"annotations/instances_{split}.json", coco([f"C:\\rig\\thermal\\{name}.tiff" for name in names]))
    return root


def own_voc(root):
    for name in ("day/1", "night/1"):
        save_pair(root / f"visible/{name}_rgb.jpg", root / f"infrared/{name}_ir.png")
        save(root / f"annotations/{name}_ir.xml", voc())
    return root


def own_yolo(root):
    for name in ("train/a", "train/b", "val/a", "val/b"):
        save_pair(root / f"vi/{name}.jpg", root / f"ir/{name}.png")
        save(root / f"labels/{name}.txt", yolo(["car", "person"]))
    save(root / "data.yaml", "names:\n  1: person\n  0: car\n")
    return root


def own_masks(root):
    for name in ("a", "b"):
        save(root / f"ir/{name}.png", bands(name)[1])
        picture = Image.fromarray(mask())
        picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
        (root / "masks").mkdir(exist_ok=True)
        picture.save(root / f"masks/{name}.png")
    save(root / "classes.txt", "background\ncar\nperson\n")
    return root


LAYOUTS = (flir, llvip, mfnet, msrs, m3fd_voc, m3fd_yolo, kaist, vt1000, vt5000, own_coco, own_voc, own_yolo, own_masks)
