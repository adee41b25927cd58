"""Each counter-example is computed, and its numbers must be the ones that the page prints."""

from math import ceil

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz.core.words import cell_text, number_text, shape_text
from lcnn_viz.data import gallery, paper

STATEMENTS = [statement for section in paper.SECTIONS.values() for statement in section]
EXAMPLE_1 = lv.PowerTensor((6, 7), (2, 3), stride=(1, 2))
MAP = [1, 2, 9, 4]


def listed(values):
    return f"[{','.join(map(number_text, values))}]"


def corollary_5():
    m, (n1, n2) = 2, (2, 2)
    as_printed = ((m - m // n1 * n1) % n1, ceil(m / n1) % n2)
    return [f"comes out as {cell_text(as_printed)}", f"It is {cell_text(lv.cell_at(m, (n1, n2)))}"]


def theorem_2():
    kernel = np.array([[1, 2], [3, 4]])
    omega = lv.PartialNetwork((3, 3), [kernel]).weights[lv.linear_index((2, 2), (3, 3)) - 1, 3]
    return [f"weight is {omega:g};", f"would give {kernel[1, 1]}."]


def theorem_1():
    *others, last = EXAMPLE_1.linear_indices(lv.cell_at(9, EXAMPLE_1.counts))
    return [f"inputs {', '.join(map(str, others))} and {last}", f"only {EXAMPLE_1.size} numbers"]


def definition_5():
    with_f = [MAP[start : start + 3] for start in (0, 2)]
    assert max(with_f[0]) == 9 and len(with_f[1]) < 3
    return [f"result is {listed(lv.max_pool(MAP, 2).values)}"]


def definition_6():
    pooled, on_input = lv.max_pool(MAP, 2), lv.max_pool(np.zeros(6), 2)
    return [
        f"map of {lv.PowerTensor((6,), (3,)).size}",
        f"{pooled.values.size} windows, not {on_input.values.size}",
        "cells {} and {}".format(*pooled.argmax),
    ]


def corollary_3():
    filters = [each.values for each in gallery.SECTION_6.values()]
    network = lv.PartialNetwork((200, 200), filters, gallery.SECTION_6_STRIDE)
    assert network.sop_count % len(filters)
    return [f"{' + '.join(str(each.size) for each in network.filters)} = {network.sop_count:,}"]


def remark_2():
    (kept,) = lv.feature_maps([1, 1, 2], [lv.Filter([1, -1], chosen=[1, 1])])
    return [f"gives {listed(kept)}", f"leaves {listed(kept[kept != 0])}"]


def theorem_3():
    one, other, both = (lv.max_pool(values, 2).values[0] for values in ([1, 0], [0, 1], [1, 1]))
    return [
        f"[1,0] to {one:g} and [0,1] to {other:g}",
        f"[1,1] to {one + other:g}, but pooling gives {both:g}",
    ]


def limitations():
    picture = np.ones((4, 5, 3))
    stacked, outer = np.stack([picture, picture], axis=-1), np.multiply.outer(picture, picture)
    assert (stacked.ndim, outer.ndim) == (4, 6)
    return [f"{shape_text(stacked.shape)}, which has {stacked.size}", f"has {outer.size:,}"]


def padding_a_volume():
    volume, meant = np.zeros((4, 4, 1)), lv.PowerTensor((4, 4, 1), (3, 3, 1), padding=(1, 1, 0))
    with pytest.raises(ValueError, match="shape-mismatch"):
        np.tensordot(np.ones((3, 3, 1)), volume[:3, :3], 2)
    return [f"into {shape_text(np.pad(volume, 1).shape)}, where {shape_text(meant.padded_shape)}"]


def stride_2():
    (halved,) = lv.feature_maps(np.ones(3), [np.ones(3)], stride=2, padding=1)
    return [f"3 → {halved.size} → {lv.nn.Network(halved.shape, [lv.nn.Upsample(2)]).output_count}"]


COMPUTED = {
    "Corollary 5": corollary_5,
    "Theorem 2": theorem_2,
    "Theorem 1 and Claim 3": theorem_1,
    "Example 2": lambda: [f"·2 = {EXAMPLE_1.runs((4, 2))[1][0]}.", f"·1 = {EXAMPLE_1.runs((4, 3))[0][0]}."],
    "Sections 3 and 4": lambda: [f"{len(EXAMPLE_1.offsets)} entries, not {np.prod(EXAMPLE_1.shape)}"],
    "The proof of Lemma 2": lambda: [f"index is {lv.linear_index((6, 1), (6, 7))}."],
    "Definition 5": definition_5,
    "Definition 6, and the pipeline after it": definition_6,
    "Corollary 3 and Claim 4": corollary_3,
    "Remark 2": remark_2,
    "Theorem 3": theorem_3,
    "Section 6": lambda: [f"1 to {sum(s.name.startswith('Theorem') for s in STATEMENTS)}"],
    "Limitations": limitations,
    "Size without padding": lambda: [f"map is {shape_text(lv.PowerTensor((256, 256), (3, 3)).counts)}"],
    "Padding a volume": padding_a_volume,
    "Stride 2 and upsampling": stride_2,
}


@pytest.mark.parametrize("correction", paper.CORRECTIONS, ids=lambda each: each.place)
def test_counter_example(correction):
    for words in COMPUTED[correction.place]():
        assert words in correction.example


def test_every_statement_is_listed_once_in_one_sentence():
    counts = {
        "Definition": 11,
        "Remark": 6,
        "Claim": 4,
        "Lemma": 3,
        "Corollary": 6,
        "Theorem": 3,
        "Example": 3,
    }
    names = [f"{kind} {n}" for kind, count in counts.items() for n in range(1, count + 1)] + ["Section 6"]
    assert sorted(statement.name for statement in STATEMENTS) == sorted(names)
    assert all(statement.says.endswith(".") and ". " not in statement.says for statement in STATEMENTS)
    assert {name for correction in paper.CORRECTIONS for name in correction.about} <= set(names)
