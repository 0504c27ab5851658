from mosaic_ir.datasets.names import NameIndex


def test_a_name_finds_one_frame_or_none():
    index = NameIndex((name, name) for name in ("train/1", "val/1", "train/01", "v1.2"))
    entries = ("1", "01.jpg", "D:\\set\\val\\1.PNG", "test/01", "v1.2", "001")
    assert [index.find(entry) for entry in entries] == [None, "train/01", "val/1", None, "v1.2", None]


def test_what_tools_add_to_a_name_is_seen_through():
    index = NameIndex((name, name) for name in ("train/a b", "val/c", "d_mosaic-0123456789"))
    entries = {
        "data/obj_train_data/a b.jpg": "train/a b",
        "/data/upload/3/1a2b3c4d-a%20b.png": "train/a b",
        "images/9f8e7d6c__1a2b3c4d-c.jpg": "val/c",
        "c_jpg.rf.0a1b.jpg": "val/c",
        "x/cut_mosaic-0123456789_Ab3dE.jpg": "d_mosaic-0123456789",
    }
    assert {entry: index.find(entry) for entry in entries} == entries
