"""The scene behind each link of the paper page has the numbers that its sentence speaks of."""

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.data import paper
from tests.released import adapters

STATEMENTS = {each.name: each.link for section in paper.SECTIONS.values() for each in section}
CORRECTIONS = {each.place: each.link for each in paper.CORRECTIONS}
CONVOLVED, ACTIVATED, POOLED = "layer 1", "layer 2", "layer 3"
POOLING = ("stage", 3)

# A tuple is an array's shape, and a list its values. A selection counts from 0.
EXAMPLE_1 = {"input": (6, 7), "filter 1": (2, 3), "windows": [[5, 3]]}
WINDOW_4_2 = {**EXAMPLE_1, "selection": ("window", 8)}
POOLED_MAP = {"input": (6,), ACTIVATED: [1, 2, 9, 4], POOLED: [2, 9], "selection": POOLING}

STATED = {
    "Definition 1": {"input": (4, 5, 3), "selection": ("window", 19)},
    "Remark 1": {"filter 1": [[0, -2], [2, 0]]},
    "Definition 2": {"input": (7, 8), "windows": [[3, 3]]},
    "Definition 3": {"input": (6, 7), "filter 1": (2, 3), "selection": ("weight", 1)},
    "Remark 2": {"windows": [[4, 6]], "sop": (12,)},
    "Remark 3": {"input": (7, 8), "filter 1": (2, 3), "windows": [[5, 4]]},
    "Definition 4": {"view": "power", "windows": [[3, 2]]},
    "Remark 4": {"input": (5, 7), "windows": [[1, 5]]},
    "Definition 5": {CONVOLVED: (32,), POOLED: (8,), "selection": POOLING},
    "Definition 6": {POOLED: (8,), "selection": ("stage", 5)},
    "Example 1": EXAMPLE_1,
    "Definition 7": {"show": "coordinates", "filter 1": (2, 3, 2), "selection": ("window", 9)},
    "Definition 8": {"filter 1": (2, 3, 2), "selection": ("window", 23)},
    "Claim 1": {"input": (6, 8), "windows": [[5, 3]]},
    "Definition 9": {"filter 1": (4,), "show": "coordinates", "selection": ("window", 2)},
    "Definition 10": {"view": "power", "windows": [[3, 2]], "selection": ("window", 5)},
    "Lemma 1": {"windows": [[5, 3, 2]], "selection": ("window", 23)},
    "Claim 2": {"input": (6, 7), "selection": ("cell", 15)},
    "Lemma 2": {"input": (3, 4, 2), "selection": ("cell", 19)},
    "Corollary 1": EXAMPLE_1,
    "Corollary 2": {**WINDOW_4_2, "numbering": "windows"},
    "Corollary 3": {"windows": [[3, 4], [3, 4]], "numbering": "sop"},
    "Corollary 4": {"filter 1": (2, 3), "numbering": "filter"},
    "Corollary 5": {"input": (3, 4, 2), "selection": ("cell", 17)},
    "Remark 5": {"input": (4, 5), "windows": [[5, 6]], "numbering": "padded"},
    "Corollary 6": {"filter 1": (2, 3), "filter 2": (2, 3), "selection": ("weight", 0)},
    "Example 2": {**WINDOW_4_2, "show": "coordinates"},
    "Example 3": {"input": (26, 37, 19, 28), "windows": [[4, 12, 3, 6]]},
    "Definition 11": {"windows": [[3, 4]], "selection": ("window", 7)},
    "Claim 3": {"input": (3, 4), "selection": ("cell", 7)},
    "Claim 4": {"windows": [[2, 3], [2, 3]], "sop": (12,)},
    "Lemma 3": WINDOW_4_2,
    "Theorem 1": {"windows": [[2, 3]], "selection": ("window", 3)},
    "Theorem 2": {"filter 1": (2, 2), "selection": ("weight", 2)},
    "Remark 6": {"input": (3, 3), "sop": (4,)},
    "Theorem 3": {"layout": "neurons", "prediction": (1, 3)},
    "Section 6": {"input": (200, 200), "windows": (4, 2), "sop": (10_455,)},
}
CORRECTED = {
    "Corollary 5": {"input": (2, 2), "selection": ("cell", 1)},
    "Theorem 2": {"input": (3, 3), "filter 1": [[1, 2], [3, 4]], "selection": ("window", 3)},
    "Theorem 1 and Claim 3": WINDOW_4_2,
    "Example 2": WINDOW_4_2,
    "Sections 3 and 4": {**EXAMPLE_1, "view": "columns"},
    "The proof of Lemma 2": {"input": (6, 7), "selection": ("cell", 5)},
    "Definition 5": POOLED_MAP,
    "Definition 6, and the pipeline after it": POOLED_MAP,
    "Corollary 3 and Claim 4": {"input": (4, 5), "windows": [[2, 3], [3, 4]], "numbering": "sop"},
    "Remark 2": {"input": [1, 1, 2], "filter 1": [1, -1], "sop": [0, -1]},
    "Theorem 3": {ACTIVATED: [1, 0], POOLED: [1], "layout": "neurons", "selection": POOLING},
    "Section 6": STATED["Theorem 2"],
    "Limitations": {"input": (4, 5, 3, 2)},
    "Size without padding": {"input": (256, 256), "filter 1": (3, 3), "windows": [[254, 254]]},
    "Padding a volume": {"input": (4, 4, 1), "filter 1": (3, 3, 1), "windows": [[4, 4, 1]]},
    "Stride 2 and upsampling": {"volume 0": (3, 3, 1), "volume 1": (2, 2, 2), "volume 2": (4, 4, 2)},
}


def shown(link, claims):
    found = adapters.open_link(link) | adapters.view_of(link)

    def look(name, claim):
        if name == "selection":
            return adapters.selection_of(link)
        return np.shape(found[name]) if isinstance(claim, tuple) else np.asarray(found[name]).tolist()

    return {name: look(name, claim) for name, claim in claims.items()}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_statement_opens_what_it_says(name):
    assert shown(STATEMENTS[name], STATED[name]) == STATED[name]


@pytest.mark.parametrize("place", CORRECTIONS)
def test_a_correction_opens_its_own_example(place):
    assert shown(CORRECTIONS[place], CORRECTED[place]) == CORRECTED[place]


def test_corollary_6_steps_through_the_weights_of_both_filters():
    assert lv.scene(STATEMENTS["Corollary 6"]).kinds["weight"].count == 12
