from pathlib import Path

from mosaic_ir.report.privacy import folder_hider


def test_no_folder_above_the_inputs_is_told():
    hide = folder_hider([Path("/home/me/card/DCIM/100/1.jpg")])
    assert hide("/home/me/card/DCIM/100/1.jpg is damaged") == "100/1.jpg is damaged"
    assert hide("such as /home/me/card/MISC/2.mp4") == "such as MISC/2.mp4"
    assert hide("/home/me/card holds none") == "card holds none"
    assert folder_hider([Path("a/ir/1.png")])("data/1 and a/ir/1.png") == "data/1 and ir/1.png"
