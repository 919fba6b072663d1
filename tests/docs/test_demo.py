"""`culvert demo` needs no broker, store or config."""

import json

from harness.compression import decompress


def objects_in(folder):
    """The demo's objects, apart from the config that it leaves beside them."""
    return [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".properties"]


def test_the_demo_writes_objects_and_shows_them_with_their_config(culvert, tmp_path):
    result = culvert.execute("demo", tmp_path / "out")
    assert result.returncode == 0
    assert "connector.class" in result.stdout
    objects = objects_in(tmp_path / "out")
    assert objects
    for file in objects:
        assert file.name in result.stdout
        assert [json.loads(line) for line in decompress(file.read_bytes())[1].splitlines()]


def test_the_demo_has_a_default_folder_and_can_be_repeated(culvert):
    for _ in range(2):
        assert culvert.execute("demo").returncode == 0
        assert objects_in(culvert.folder / "culvert-demo")
