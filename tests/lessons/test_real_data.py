from contextlib import suppress

import numpy as np
import pytest
from scipy.signal import correlate

from lcnn_viz import InputError
from lcnn_viz.core.notation import PAPER
from lcnn_viz.lessons.convolution.results import convolution_results
from lcnn_viz.lessons.picture.lesson import Picture, memory
from lcnn_viz.lessons.picture.settings import NAMED, Filters, Photo
from lcnn_viz.lessons.scripts import VALUES_FILE
from lcnn_viz.lessons.volumes.lesson import Volumes
from lcnn_viz.lessons.volumes.results import volume_results
from lcnn_viz.nn.architecture import Step
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import finish


def show(lesson, query):
    settings = lesson.from_query(query).shown()
    assert lesson.from_query(settings.link().query) == settings
    scene = finish(settings.build())
    assert to_json(scene) and settings.notes()
    return scene


def test_any_setting_gives_a_scene_or_a_message():
    random, shown = np.random.RandomState(0), 0
    for _ in range(60):
        size, a, b, c = random.randint(3, 30), *random.randint(1, 5, 3)
        kernels = ";".join(random.choice(list(NAMED), a))
        channel, maps = random.choice(["grey", "colour"]), random.choice(["compare", "large"])
        steps = [f"conv:{a},{b},{c},{c // 2}", f"up:{max(c, 2)}", "conv:2,1,3,0"]
        stack, look = ";".join(random.choice(steps, b)), random.choice(["stack", "slides", "upsampling"])
        for lesson, query in [
            (Picture, f"side={size}&kernels={kernels}&strides={b},{c**3}&channel={channel}&maps={maps}"),
            (
                Volumes,
                f"pixels={size}&stack={stack}&look={look}&slide={a}&volume={c}&probe={a},{b},9&relu={a % 2}",
            ),
        ]:
            with suppress(InputError):
                shown += bool(show(lesson, query))
    assert shown > 90


@pytest.mark.parametrize("values", ["1:0", "2,2:0,0,0,0", "1,3:1,-5,1e9", "1,1,3:1,0,0", "2,1,1:1,2"])
def test_odd_little_pictures(values):
    assert show(Picture, f"own={values};1:0&kernels=identity&strides=1").kinds["sop"].count
    for look in ("stack", "slides", "upsampling"):
        assert show(Volumes, f"own={values}&stack=up:2;conv:2&volume=1&look={look}").kinds


@pytest.mark.parametrize(
    ("lesson", "query", "message"),
    [
        (Picture, "strides=0,1", "stride is 0 on axis 1"),
        (Picture, "kernels=", "no filter"),
        (Volumes, "stack=", "no layer"),
        (Volumes, "stack=conv:0", '"filters"'),
        (Volumes, "stack=pool:2", "one of: conv"),
        (Volumes, "stack=conv:512;up:4", "neurons"),
    ],
)
def test_refusals(lesson, query, message):
    with pytest.raises(InputError, match=message):
        show(lesson, query)


def test_a_picture_of_another_rank_is_refused_before_it_replaces_anything():
    with pytest.raises(InputError, match="2×2×2"):
        Picture().with_upload(0, Upload(np.ones((2, 2, 2))))


def test_a_coloured_filter_on_one_channel():
    weights = [
        Filters(channel=each, kernels=("redness",)).filter(Photo(), 1).tolist()
        for each in ("red", "blue", "grey")
    ]
    assert weights == [[[1]], [[-0.5]], [[0]]]


def test_the_memory_on_show_is_that_of_the_real_w():
    weights = (network := Picture().numbers()[1]).weights
    stored = weights.data.nbytes + weights.indices.nbytes + weights.indptr.nbytes
    assert memory(network) == (3_345_600_000, stored)


def test_an_odd_size_is_explained():
    assert "3 → 2 → 4" in str(show(Volumes, Volumes.examples["Odd size"]).legend)
    assert "→" not in str(show(Volumes, Volumes.examples["Small"]).legend)


@pytest.mark.parametrize(
    "change",
    ["own=1,2:-1,2", "own=2,1:-1,1", "draw=2", "banks=3,3:0,0,0,0,1,0,0,0,0", "relu=1", "stack=conv:9,1,1,0"],
)
def test_no_change_gets_the_cached_activations(change):
    usual = "own=1,2:-1,1&stack=conv:9"
    first, second = (
        finish(Volumes.from_query(query).activations()) for query in (usual, f"{usual}&{change}")
    )
    assert not np.array_equal(first.volume(1), second.volume(1))


@pytest.mark.parametrize("library", ["NumPy", "PyTorch"])
@pytest.mark.parametrize("relu", [0, 1])
def test_the_stacks_script_reproduces_every_volume(library, relu, tmp_path, monkeypatch):
    settings = Volumes.from_query(
        f"pixels=13&colours=1&relu={relu}&draw=7&stack=conv:4,2,5,1;up:3;conv:2;max:3,2,1;tanh;mean:2,1,1"
    )
    settings = settings.changed(volumes=settings.volumes.with_bank(3, Upload(np.eye(3))))
    activations = finish(settings.activations())
    script = volume_results(*settings.numbers(), 1, PAPER, lambda: activations).plan().script(library)
    monkeypatch.chdir(tmp_path)
    (tmp_path / VALUES_FILE).write_bytes(script.values_file())
    exec(script.code, names := {})
    for k in range(7):
        np.testing.assert_allclose(names["volumes"][k], activations.volume(k), atol=1e-12, strict=True)


def test_a_download_past_its_limit_is_refused_without_being_made():
    settings = Volumes.from_query("stack=conv:200")
    for file in volume_results(*settings.numbers(), 1, PAPER, pytest.fail).files["Volume 1"]:
        with pytest.raises(InputError, match="13,107,200"):
            file.check()


def test_each_download_is_its_own_array(tmp_path):
    def loaded(results, thing):
        (path := tmp_path / "array.npy").write_bytes(results.files[thing][0].make())
        return np.load(path)

    settings = Volumes.from_query("pixels=5&stack=conv:3;up:2")
    activations = finish(settings.activations())
    results = volume_results(*settings.numbers(), 2, PAPER, lambda: activations)
    assert np.array_equal(loaded(results, "Volume 1"), activations.volume(1))
    assert np.array_equal(loaded(results, "Volume 2, channel 2"), activations.volume(2)[..., 1])
    tensor, network = Picture.from_query("side=20").numbers()
    second = loaded(convolution_results(tensor, network, PAPER), "Feature map 2")
    np.testing.assert_allclose(second.ravel("F"), network.sop(tensor)[network.filters[1].sops])


@pytest.mark.parametrize("shape", [(5, 5), (5, 5, 2), (4, 5, 5, 2)])
def test_an_own_filter_makes_the_first_slide_and_stays_with_its_layer(shape):
    values = np.random.RandomState(0).normal(size=shape)
    plain = Volumes.from_query("pixels=9&stack=conv:2;conv:3&volume=1")
    settings = plain.changed(volumes=plain.volumes.with_bank(2, Upload(values)))
    assert Volumes.from_query(settings.link().query) == settings
    activations = finish(settings.activations())
    first = values[0] if values.ndim == 4 else np.broadcast_to(np.atleast_3d(values), (5, 5, 2))
    before = np.pad(activations.volume(1), [(2, 2), (2, 2), (0, 0)])
    np.testing.assert_allclose(
        activations.channel(2, 1), correlate(before, first, "valid")[..., 0], atol=1e-12
    )
    assert activations.volume(2).shape == (9, 9, 4 if values.ndim == 4 else 3)
    assert settings.volumes.with_added(Step("up")).uploads == (None, None, Upload(values))
    assert settings.volumes.without_chosen().uploads == (Upload(values),)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((3,), "square"), ((2, 3), "square"), ((9, 9), "at most 7"), ((3, 3, 5), "Layer 2.* takes 3×3, 3×3×2")],
)
def test_an_own_filter_that_does_not_fit(shape, message):
    plain = Volumes.from_query("pixels=9&stack=conv:2;conv:3")
    with pytest.raises(InputError, match=message):
        plain.changed(volumes=plain.volumes.with_bank(2, Upload(np.ones(shape)))).numbers()
