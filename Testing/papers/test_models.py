import io
import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from needle_detection import InputError
from needle_detection.core.model import MAX_BYTES, Model, bundled_model, load_model
from needle_detection.files.models import save_model
from needle_detection.methods import recipe_for

HEADER = {"format_version": 1, "method": "thesis", "features": {"window": 2}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "probe.npz"


def test_a_model_comes_back_as_it_was_saved_under_the_name_given(tmp_path):
    model = Model(
        "thesis", {"clahe": None, "c": 0.2}, {"voxels.weights": np.arange(3.0), "voxels.bias": np.array(2)}
    )
    save_model(model, tmp_path / "my probe.model")
    loaded = load_model(tmp_path / "my probe.model")
    assert (loaded.method, loaded.feature_settings) == (model.method, model.feature_settings)
    assert {name: array.tolist() for name, array in loaded.part("voxels").items()} == {
        "weights": [0, 1, 2],
        "bias": 2,
    }


def test_a_version_1_file_opens(path):
    np.savez(path, header=json.dumps(HEADER), **{"voxels.bias": 1.5})
    assert load_model(path).part("voxels") == {"bias": 1.5}


def test_a_file_from_a_newer_version_asks_for_an_upgrade(path):
    np.savez(path, header=json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer"):
        load_model(path)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "none.npz", tmp_path):
        with pytest.raises(InputError, match="Cannot read the model"):
            load_model(path)


def test_a_cut_or_corrupted_file_is_refused_or_loads_unchanged(path):
    model, rng = bundled_model("thesis"), np.random.default_rng(0)
    content = model.to_bytes()
    for length in range(0, len(content), 41):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            load_model(path)
    for position in rng.integers(len(content), size=300):
        path.write_bytes(content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :])
        try:
            loaded = load_model(path)
            recipe_for(None, loaded)
        except InputError:
            continue
        assert loaded.feature_settings == model.feature_settings
        assert all(np.array_equal(loaded.arrays[name], array) for name, array in model.arrays.items())


@pytest.mark.parametrize(
    "entries",
    [
        {"weights": np.ones(3)},
        {"header": "[1, 2]"},
        {"header": json.dumps(HEADER | {"features": 3})},
        {"header": json.dumps(HEADER), "weights": np.array([1, np.nan])},
        {"header": json.dumps(HEADER), "weights": np.array(["text"])},
    ],
)
def test_an_archive_of_other_things_is_no_model(path, entries):
    np.savez(path, **entries)
    with pytest.raises(InputError, match="not a model"):
        load_model(path)


class Touches:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


def test_loading_never_unpickles(path, tmp_path):
    payload = Touches(tmp_path / "ran")
    np.savez(path, header=json.dumps(HEADER), weights=np.array([payload]))
    (tmp_path / "pickled.npz").write_bytes(pickle.dumps(payload))
    for file in (path, tmp_path / "pickled.npz"):
        with pytest.raises(InputError, match="not a model"):
            load_model(file)
    assert not payload.marker.exists()


def test_a_small_file_that_unpacks_past_the_limit_is_refused(path):
    np.savez_compressed(path, header=json.dumps(HEADER), weights=np.zeros(MAX_BYTES + 1, np.uint8))
    with pytest.raises(InputError, match="more than 64 MB"):
        load_model(path)


def test_an_array_that_claims_terabytes_is_refused(path):
    np.savez(path, header=json.dumps(HEADER))
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("weights.npy", claim.getvalue())
    with pytest.raises(InputError, match="damaged") as refusal:
        load_model(path)
    assert not isinstance(refusal.value.__cause__, MemoryError)


def test_a_failed_save_leaves_the_old_model_and_nothing_else(path):
    save_model(bundled_model("thesis"), path)
    with pytest.raises(TypeError):
        save_model(Model("ablation", {"setting": object()}, {}), path)
    assert load_model(path).method == "thesis"
    assert list(path.parent.iterdir()) == [path]


def changed(method, **settings):
    model = bundled_model(method)
    return replace(model, feature_settings={**model.feature_settings, **settings})


@pytest.mark.parametrize(
    ("method", "model", "message"),
    [
        ("default", bundled_model("thesis"), "trained for the method 'thesis', not 'default'"),
        (None, Model("magic", {}, {}), "no method 'magic'"),
        (None, Model("projection", {}, {}), "takes no model"),
        (None, changed("default", tubes=0), "other features"),
        (None, bundled_model("default").with_part("score", {"weights0": np.ones(3)}), "wrong size"),
        (None, changed("thesis", novelty=1), "other features"),
        (None, changed("thesis", median_passes=10**9), "median_passes"),
        (None, changed("thesis", wavelength="long"), "wavelength"),
        (None, changed("thesis", vector="F_E"), "does not fit"),
    ],
)
def test_a_mismatched_model_is_refused_with_the_cause(method, model, message):
    with pytest.raises(InputError, match=message):
        recipe_for(method, model)
