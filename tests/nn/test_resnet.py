"""These tests fetch ResNet-18's weights from the Hugging Face hub, once."""

import subprocess
import sys
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

import lcnn_viz as lv
from benchmarks.torch_resnet import ResNet18
from lcnn_viz.data.photos import photo
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.tracing import open_model


@pytest.fixture(scope="module")
def model():
    pretrained.fetch("resnet18")
    return pretrained.resnet18()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(pretrained, "_OPEN", {})
    pretrained.resnet18_outline.cache_clear()


def batch_of(model, name):
    return model.scaling.apply(pretrained.resnet_picture(photo(name, 256))).transpose(2, 0, 1)[None]


def test_outputs_and_gradients_agree_with_pytorch(model):
    oracle = ResNet18().eval()
    oracle.load_state_dict(load_file(pretrained.RESNET_WEIGHTS.path()))
    noise = np.random.RandomState(0).normal(0, 0.01, (1, 3, 224, 224))  # So that no pooling window has a tie.
    x = torch.tensor(batch_of(model, "cat") + noise, dtype=torch.float32, requires_grad=True)
    (expected := oracle(x))[0, 281].backward()
    trace = lv.trace("resnet18", x)
    assert np.allclose(trace.output, expected.detach().numpy(), atol=1e-3)
    assert np.linalg.norm(trace.gradient(281) - x.grad.numpy()) < 0.01 * np.linalg.norm(x.grad.numpy())
    assert model.network.parameter_count == sum(each.numel() for each in oracle.parameters())


@pytest.mark.parametrize(
    ("name", "answers"), [("cat", {"tabby", "tiger cat", "Egyptian cat"}), ("coffee", {"espresso", "cup"})]
)
def test_our_photographs_are_recognised(model, name, answers):
    assert model.classes[lv.trace(model, batch_of(model, name)).output.argmax()] in answers


@pytest.mark.parametrize(
    ("shape", "size", "corner"), [((300, 451, 3), (353, 235), (64, 6)), ((90, 40), (235, 528), (6, 152))]
)
def test_the_crop_agrees_with_pillow(shape, size, corner):
    picture = np.random.RandomState(0).randint(60, 190, shape, np.uint8)
    resized = Image.fromarray(picture).convert("RGB").resize(size, Image.Resampling.BICUBIC)
    expected = np.asarray(resized.crop((*corner, *(at + 224 for at in corner)))) / 255
    assert np.allclose(pretrained.resnet_picture(picture), expected, atol=1.5 / 255)


def test_opening_the_model_never_downloads(empty_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("It downloads."))
    assert pretrained.is_fetched("lenet") and not pretrained.is_fetched("resnet18")
    with pytest.raises(lv.InputError, match="lcnn-viz fetch resnet18"):
        open_model("resnet18")


def test_a_damaged_file_is_not_used_and_is_fetched_again(empty_cache):
    names = pretrained.IMAGENET_NAMES
    names.fetch()
    names.path().write_text("{}")
    assert names.read() is None
    names.fetch()
    assert b"tabby" in names.read()
    with pytest.raises(lv.InputError, match="wrong checksum"):
        replace(names, checksum="0").fetch()


def test_tracing_by_name_downloads_and_says_if_it_cannot(empty_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(lv.InputError, match=r"Could not fetch model\.safetensors"):
        lv.trace("resnet18", np.zeros((1, 3, 224, 224)))


def test_the_command(model):
    command = [sys.executable, "-c", "from lcnn_viz.cli import main; main()", "fetch"]
    assert "resnet18 is ready" in subprocess.check_output([*command, "resnet18"], text=True)
    assert "lenet, unet, resnet18" in subprocess.run([*command, "vgg"], capture_output=True, text=True).stderr
