"""Grad-CAM and occlusion on ResNet-18, in float32 and on one thread, against Captum."""

from typing import Any

import numpy as np
import torch
from captum.attr import LayerAttribution, LayerGradCam, Occlusion
from safetensors.torch import load_file

from benchmarks.tables import ms, ratio, row, table
from benchmarks.timing import one_thread, timed
from benchmarks.torch_resnet import ResNet18
from lcnn_viz.data.photos import photo
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.attribution import Patches, grad_cam, occlusion, stretched
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.maps import tensor_shape
from lcnn_viz.work.jobs import finish

CLASS, SIDES = 281, (224, 224)
PATCH, STRIDE = 56, 28  # Explore's usual 7×7 patches.


@one_thread()
def against_captum() -> None:
    """Each side goes from the picture to the heat map, by the calls that Explore makes or Captum's own."""
    pretrained.fetch("resnet18")
    module = ResNet18().eval().requires_grad_(False)
    module.load_state_dict(load_file(str(pretrained.RESNET_WEIGHTS.path())))
    model = pretrained.resnet18()
    network, picture = model.network, model.scaling.apply(pretrained.resnet_picture(photo("cat", 256)))
    x = torch.tensor(picture, dtype=torch.float32).permute(2, 0, 1)[None].contiguous()
    score, last_maps = Neuron(len(network.layers), CLASS), network.names.index("layer4.1.relu2") + 1

    def our_grad_cam() -> Any:
        forward = network.forward(picture)
        first = np.eye(len(forward.outputs), 1, -CLASS)
        gradients = finish(forward.chain_rule(score.stage, first, down_to=last_maps))
        shape = tensor_shape(network.maps[last_maps])
        maps, slopes = (each[last_maps].reshape(shape, order="F") for each in (forward.values, gradients))
        return stretched(grad_cam(maps, slopes).heat, SIDES)

    def their_grad_cam() -> Any:
        leaf = x.clone().requires_grad_()
        heat = LayerGradCam(module, module.layer4).attribute(leaf, CLASS, relu_attributions=True)
        return LayerAttribution.interpolate(heat, SIDES, "bilinear").detach()[0, 0]

    def our_occlusion() -> Any:
        forward, patches = network.forward(picture), Patches.over(SIDES, 25)
        after = finish(occlusion(forward, picture, patches, score)).values
        return patches.spread(forward.outputs[CLASS, 0] - after, SIDES)

    def their_occlusion() -> Any:
        return Occlusion(module).attribute(x, (3, PATCH, PATCH), (3, STRIDE, STRIDE), target=CLASS)[0, 0]

    table("Heat maps of ResNet-18", "Job", "Here", "Captum", "Ratio", "Target")
    contests = {
        "Grad-CAM at the last maps": (our_grad_cam, their_grad_cam),
        "Occlusion, 49 patches": (our_occlusion, their_occlusion),
    }
    for name, runs in contests.items():
        found, expected = (np.asarray(run()) for run in runs)
        assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected), "Both must agree."
        ours, theirs = timed(*runs, seconds=2)
        row(name, ms(ours), ms(theirs), ratio(ours / theirs, most=1), "no slower")
