import pytest

from mosaic_ir import MosaicError
from mosaic_ir.training.recipe_file import BUNDLED, dump_recipe, read_recipe


@pytest.mark.parametrize("name", BUNDLED)
def test_a_recipe_as_run_reads_back_the_same(tmp_path, name):
    recipe = read_recipe(name)
    (tmp_path / "r.yaml").write_bytes(dump_recipe(recipe))
    assert dump_recipe(read_recipe(str(tmp_path / "r.yaml"))) == dump_recipe(recipe)


def test_set_changes_nested_keys_and_reads_exponents():
    recipe = read_recipe("flir", ["rate=2e-4", "model.dfs=false", "steps=8"])
    assert (recipe.rate, recipe.model.dfs, recipe.total_steps(lambda: 4129)) == (2e-4, False, 8)
    assert read_recipe("flir").total_steps(lambda: 4129) == 48 * 4129 // 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("stpes=8", "Did you mean steps"),
        ("dfs=false", r"Did you mean model\.dfs\?"),
        ("augment.flpi=0", r"Did you mean augment\.flip"),
        ("steps=-1", "steps = -1"),
        ("steps", "key=value"),
    ],
)
def test_a_wrong_setting_is_refused(change, message):
    with pytest.raises(MosaicError, match=message):
        read_recipe("tiny", [change])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "r.yaml").write_text(BUNDLED["tiny"].read_text(), encoding, newline="\r\n")
    assert read_recipe(str(tmp_path / "r.yaml")) == read_recipe("tiny")


def test_a_key_that_stands_twice_is_refused(tmp_path):
    (tmp_path / "r.yaml").write_text("task: perception\nsteps: 1\nsteps: 2\n")
    with pytest.raises(MosaicError, match="steps stands twice"):
        read_recipe(str(tmp_path / "r.yaml"))


def test_the_papers_schedule_for_segmentation():
    recipe = read_recipe("mfnet")
    assert [recipe.rate_at(step, 10001) for step in (0, 5000, 10000)] == pytest.approx(
        [0.01, 0.0099 * 0.5**0.9 + 1e-4, 1e-4]
    )


def test_a_recipe_like_a_bundled_one_changes_only_what_it_names(tmp_path):
    (tmp_path / "r.yaml").write_text("like: street\nsteps: 7\n")
    assert dump_recipe(read_recipe(str(tmp_path / "r.yaml"))) == dump_recipe(read_recipe("street", ["steps=7"]))
    (tmp_path / "r.yaml").write_text("like: stret\n")
    with pytest.raises(MosaicError, match="cannot be like stret"):
        read_recipe(str(tmp_path / "r.yaml"))
