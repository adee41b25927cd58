import numpy as np
import pytest
import torch

import lcnn_viz as lv
from lcnn_viz.settings.numbers import numbers_of


@pytest.mark.parametrize("channels", [1, 3])
def test_tensors_are_taken_as_pytorch_has_them(channels):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(channels, 2, (2, 3), bias=False)
    x = torch.randn(1, channels, 5, 6, requires_grad=True)
    numbers = numbers_of(lv.scene("windows?stride=1", x, layer.weight).lesson.convolution)
    maps = np.split(numbers.network.sop(numbers.tensor), 2)
    assert np.allclose(maps, [each.T.flatten().tolist() for each in layer(x)[0]], atol=1e-6)
    with pytest.raises(lv.InputError, match=r"give x\[0\]"):
        lv.scene("windows", torch.cat([x, x]), layer.weight)


def test_a_scene_saves_itself_and_takes_the_sites_links(tmp_path):
    scene = lv.scene("https://example.org/course/network.html?window=1,1")
    scene.save(tmp_path / "scene.html")
    assert scene.title == "Partial network" and (tmp_path / "scene.html").stat().st_size > 1_000_000
    assert len(scene._repr_html_()) < 300_000
