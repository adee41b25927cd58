"""A student solves each question with plain loops, from nothing but its words and its diagrams."""

import re
from itertools import product
from math import ceil, prod
from zlib import crc32

import numpy as np
import pytest

from lcnn_viz import Filter, InputError, PartialNetwork
from lcnn_viz.exercises import LEVELS, TOPICS, Layer, Quiz, mark

CELL = r"\(([\d,]+)\)"


def ints(text):
    return tuple(map(int, re.findall(r"\d+", text)))


def cells(shape):
    """First axis fastest."""
    return [cell[::-1] for cell in product(*(range(1, n + 1) for n in reversed(shape)))]


def number_of(cell, shape):
    return int(np.ravel_multi_index([i - 1 for i in cell], shape, order="F")) + 1


def cell_of(number, shape):
    return tuple(int(i) + 1 for i in np.unravel_index(number - 1, shape, order="F"))


class Slider:
    """A filter or a pooling window, as the facts describe it."""

    def __init__(self, shape, size, words):
        def per_axis(pattern, default):
            found = re.search(pattern.replace("N", r"(\d+|\([\d,]+\))"), words)
            numbers = ints(found[1]) if found else default
            return numbers * len(shape) if len(numbers) == 1 else numbers

        self.shape, self.size = shape, size
        self.stride, self.dilation = per_axis("stride N", ()), per_axis("dilation N", (1,))
        self.before = per_axis("padding N", (0,))
        self.after = per_axis("N after", self.before)
        self.counts = tuple(map(self.count, range(len(shape))))
        if "same" in words:
            self.counts = tuple(ceil(n / s) for n, s in zip(shape, self.stride, strict=True))

    def count(self, k):
        count, last = 1, 1 - self.before[k] + (self.size[k] - 1) * self.dilation[k]
        while self.stride[k] and last + count * self.stride[k] <= self.shape[k] + self.after[k]:
            count += 1
        return count

    def reads(self, window, tap):
        """None for padding."""
        axes = zip(window, tap, self.stride, self.dilation, self.before, strict=True)
        cell = tuple((g - 1) * s + (u - 1) * d + 1 - b for g, u, s, d, b in axes)
        return cell if all(1 <= i <= n for i, n in zip(cell, self.shape, strict=True)) else None

    def read(self, window):
        return [cell for tap in cells(self.size) if (cell := self.reads(window, tap))]


class Student:
    def __init__(self, question):
        self.question, self.text = question, question.text
        self.shape = ints(re.search(r"[\d×]+", question.facts[0])[0])
        self.named = [ints(cell) for cell in re.findall(CELL, self.text)]
        shared = " ".join(fact for fact in question.facts if not fact.startswith("filter"))
        self.sliders = {}
        for fact in question.facts:
            if found := re.match(r"(?:filter (F\d*)|max pooling|\d+ filters, each) ([\d×]+)", fact):
                self.sliders[found[1]] = Slider(self.shape, ints(found[2]), f"{fact} {shared}")
        self.name, self.slider = next(iter(self.sliders.items()), (None, None))

    def seen(self, title):
        diagrams = [diagram for diagram in self.question.diagrams if diagram.title.startswith(title)]
        return {cell.at: cell for diagram in diagrams for cell in diagram.cells}

    def values(self, title):
        seen = self.seen(title).items()
        return {None: 0} | {at: float(cell.text.replace("−", "-") or 0) for at, cell in seen}

    def find_sop(self, j):
        neurons = []
        for name, slider in self.sliders.items():
            kept = re.search(rf"filter {name} [^·]*keeping (\d+)", self.question.setting)
            neurons += [
                (name, window) for window in ([None] * int(kept[1]) if kept else cells(slider.counts))
            ]
        self.name, window = neurons[j - 1]
        self.slider = self.sliders[self.name]
        return window

    def winner(self, window):
        values, best = self.values("Input"), None
        for cell in sorted(self.slider.read(window)):
            if best is None or values[cell] > values[best]:
                best = cell
        return best

    def arriving(self):
        return {window: gradient for window, gradient in self.values("∂L").items() if gradient}

    def solve_shape(self):
        return self.slider.counts

    def solve_window(self):
        if "lies under" in self.text:
            return self.slider.reads(*self.named)
        read = self.slider.read(self.named[0])
        return len(read) if "How many" in self.text else sorted(number_of(c, self.shape) for c in read)

    def solve_index(self):
        return number_of(self.named[0], self.shape)

    def solve_inverse(self):
        return cell_of(ints(self.text)[0], self.shape)

    def solve_sop(self):
        window = self.named[0] if self.named else self.find_sop(ints(self.text)[0])
        rest = re.search(r"add up to (\S+)\.$", self.text)
        seen = self.seen(f"Filter {self.name} ")
        taps = [at for at, cell in seen.items() if cell.given] if rest else cells(self.slider.size)
        tensor, weights = self.values("Input"), self.values(f"Filter {self.name} ")
        terms = [tensor[self.slider.reads(window, tap)] * weights[tap] for tap in taps if weights[tap]]
        return sum(terms) + (float(rest[1].replace("−", "-")) if rest else 0)

    def solve_weight(self):
        i, j = ints(self.text)[:2]
        if self.named and any("keeping" in fact for fact in self.question.facts):
            self.name = re.search(r"of (F\d*)\.", self.text)[1]
            self.slider, window = self.sliders[self.name], self.named[1]
        else:
            window = self.find_sop(j)
            assert self.named in ([], [cell_of(i, self.shape), window])
        taps = [
            tap for tap in cells(self.slider.size) if self.slider.reads(window, tap) == cell_of(i, self.shape)
        ]
        return sum(self.values(f"Filter {self.name} ")[tap] for tap in taps)

    def solve_counts(self):
        count = 0
        for name, slider in self.sliders.items():
            seen, facts = self.seen(f"Filter {name} "), " · ".join(self.question.facts)
            taps = [tap for tap in cells(slider.size) if tap not in seen or seen[tap].kind != "hole"]
            if "not 0" in self.text:
                taps = [tap for tap in taps if seen[tap].value]
            if "parameters" in self.text:
                count += len(taps)
            elif kept := re.search(rf"filter {name} [^·]*keeping (\d+)", facts):
                count += len(taps) * int(kept[1])
            elif not any(slider.before + slider.after):
                count += len(taps) * prod(slider.counts)
            else:
                count += sum(bool(slider.reads(w, tap)) for w in cells(slider.counts) for tap in taps)
        return count

    def solve_channels(self):
        if "value" in self.text:
            return self.solve_sop()
        depth, count = ints(self.question.facts[0])[-1], ints(self.question.facts[1])[0]
        if "second layer" in self.text:
            return prod(ints(self.text)) * count
        return (
            (*self.slider.counts, count) if "shape" in self.text else prod(self.slider.size) * depth * count
        )

    def solve_argmax(self):
        winner = self.winner(self.named[0])
        return self.values("Input")[winner] if "What value" in self.text else winner

    def solve_gradient(self):
        if "Which input cell" in self.text:
            return self.winner(self.named[0])
        cell, slider = self.named[0], self.slider
        holding = {window: g for window, g in self.arriving().items() if cell in slider.read(window)}
        if "pooling" in self.text:
            return sum(gradient for window, gradient in holding.items() if self.winner(window) == cell)
        weights = self.values("Filter")
        edges = product(holding, cells(slider.size))
        return sum(holding[w] * weights.get(tap, 0) for w, tap in edges if slider.reads(w, tap) == cell)

    def solve_tied(self):
        tensor = self.values("Input")
        return sum(tensor[self.slider.reads(w, self.named[0])] * g for w, g in self.arriving().items())

    def channels_and_filters(self):
        return ints(self.question.facts[0])[-1], ints(self.question.facts[1])[0]

    def solve_groups(self):
        (channels, filters), area = self.channels_and_filters(), prod(self.slider.size)
        if "separable" in self.text:
            return area * channels + channels * filters
        (groups,) = ints(self.question.facts[-1])
        pairs = product(range(filters), range(channels))
        joined = [(m + 1, c + 1) for m, c in pairs if m * groups // filters == c * groups // channels]
        return (
            [c for m, c in joined if (m,) == ints(self.text)] if "Which" in self.text else area * len(joined)
        )

    def solve_parameters(self):
        (channels, filters), last = self.channels_and_filters(), self.question.facts[-1]
        first = filters * (prod(self.slider.size) * channels + 1)
        if not last.startswith("then"):
            return first
        units, *size = ints(last)
        return first + units * (prod(size or self.slider.counts) * filters + 1)

    def solve_transposed(self):
        """The least size that a convolution takes to the input's, and then the output padding."""
        _, size, *words, extra = self.question.facts
        extra = np.broadcast_to(ints(extra) or 0, len(self.shape))

        def count(n, k):
            slider = Slider((n,) * len(self.shape), ints(size), " ".join(words))
            reach = (slider.size[k] - 1) * slider.dilation[k] + 1
            return slider.counts[k] if n + slider.before[k] + slider.after[k] >= reach else 0

        least = [next(n for n in range(-9, 4000) if count(n, k) == q) for k, q in enumerate(self.shape)]
        return least + extra

    def solve_field(self):
        sizes = [ints(re.search(r"[a-z] ([\d×]+),", fact)[1]) for fact in self.question.facts]
        corner = (1,) * len(sizes[0])
        for size, fact in zip(sizes[::-1], self.question.facts[::-1], strict=True):
            corner = Slider((9999,) * len(size), size, fact).reads(corner, size)
        return corner


def own(shape, filters, fractions=False, **settings):
    random = np.random.RandomState(1)
    draw = random.standard_normal if fractions else lambda size: random.randint(-3, 7, size).astype(float)
    filters = [f if isinstance(f, Filter) else draw(f) for f in filters]
    return Layer(draw(shape), PartialNetwork(shape, filters, **settings))


CORNERS = [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
LAYERS = {
    "generated": None,
    "example 1": own((6, 7), [(2, 3)], stride=(1, 2)),
    "example 3": own((26, 37, 19, 28), [(3, 4, 5, 2)], stride=(6, 3, 7, 5)),
    "section 6": own((200, 200), [(6, 6), (4, 4), (5, 5)], fractions=True, stride=(3, 5)),
    "vector": own((9,), [(3,)], stride=2, padding=[(2, 1)]),
    "long vector": own((3000,), [(4,)], stride=70, dilation=90),
    "one cell": own((1,), [(1,)]),
    "stride 0": own((5, 4), [(2, 2)], stride=(0, 1)),
    "mostly padding": own((2, 2), [(2, 2)], padding=3),
    "colour": own((8, 9, 3), [(2, 2, 3), (3, 3, 3)], padding=(1, 1, 0), dilation=(2, 1, 1)),
    "rank 6": own((3, 4, 2, 3, 2, 3), [(2, 2, 1, 2, 2, 1)]),
    "holes": own(
        (6, 5), [Filter(np.arange(9).reshape(3, 3), holes=CORNERS), Filter([[1, 2]], stride=2)], padding=1
    ),
    "chosen": own((4, 4), [Filter([[1, 2], [0, 4]], chosen=CORNERS), (2, 3)]),
}


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("topic", TOPICS)
def test_the_answer_follows_from_what_is_shown(topic, name):
    for level in LEVELS:
        for question in Quiz((topic,), level, 5, LAYERS[name]).questions(30 if name == "generated" else 4):
            expected = np.atleast_1d(getattr(Student(question), f"solve_{topic}")())
            assert question.answer.numbers == pytest.approx(tuple(expected), abs=1e-9), question.text
            assert mark(question, question.answer_text).kind == "right"
            last_words = " ".join(question.solution[-2:]).replace(",", "")
            assert all(n in last_words for n in re.findall(r"[\d.]+", question.answer_text)), (
                question.solution
            )
            for diagnosis, answers in question.wrong_answers.items():
                assert {mark(question, answer).message for answer in answers} == {diagnosis}


@pytest.mark.parametrize("level", LEVELS)
def test_generated_questions_can_be_diagnosed_and_their_solutions_seen(level):
    questions = Quiz(tuple(TOPICS), level, seed=2).questions(10 * len(TOPICS))
    assert len({(q.text, q.facts) for q in questions}) > 9 * len(TOPICS)
    for question in questions:
        assert question.mistakes
        assert any(cell.tone is not None for diagram in question.diagrams for cell in diagram.cells)
        assert question.clickable == (question.form == "cell")
        if question.clickable:
            assert question.answer.numbers in {
                c.at for p in question.diagrams if p.clickable for c in p.cells
            }


def first_about(topic, words, layer, level=1):
    questions = (Quiz((topic,), level, 0, layer).question(n) for n in range(1, 2000))
    return next(question for question in questions if words in question.text)


X_WITH_K = Layer(np.arange(1.0, 10).reshape(3, 3), PartialNetwork((3, 3), [[[1, 2], [3, 4]]]))
SOBEL = Layer(np.zeros((4, 4)), PartialNetwork((4, 4), [np.outer([1, 2, 1], [-1, 0, 1])], padding=1))
STRIDED = Layer(np.zeros((6, 6)), PartialNetwork((6, 6), [np.ones((3, 3))], stride=2, padding=1))
TIE = Layer(np.array([[1.0, 2], [2, 2]]), PartialNetwork((2, 2), [[[1]]]))
NEGATIVE = Layer(np.array([-3.0, -1, -2]), PartialNetwork((3,), [[1]]))


@pytest.mark.parametrize(
    ("topic", "words", "layer", "level", "wrong", "diagnosis"),
    [
        ("index", "(4,3)", LAYERS["example 1"], 1, "24", "row-major"),
        ("index", "(4,3)", LAYERS["example 1"], 1, "15", "counts from 0"),
        ("inverse", "index 12?", LAYERS["example 1"], 1, "0, 2", "Corollary 5"),
        ("shape", "", own((6, 8), [(2, 3)], stride=(1, 2)), 1, "5x4", "rounds up"),
        ("shape", "", own((7,), [(3,)], dilation=2), 1, "5", "leaves out the dilation"),
        ("window", "(4,2), which input cell lies under cell (1,1)", LAYERS["example 1"], 1, "4 2", "stride"),
        ("sop", "window (1,1)", X_WITH_K, 1, "23", "flips"),
        ("sop", "neuron 2?", X_WITH_K, 2, "47", "row-major"),
        ("weight", "i = 5 to sop neuron j = 4", X_WITH_K, 1, "4", "place inside the window"),
        ("counts", "connections", SOBEL, 2, "144", "padding"),
        ("counts", "parameters", SOBEL, 2, "6", "weights that are 0"),
        ("transposed", "", STRIDED, 2, "5×5", "leaves the output padding out"),
        ("transposed", "", STRIDED, 2, "10×10", "adds the padding"),
        ("argmax", "wins", TIE, 1, "(2,1)", "ties"),
        ("argmax", "What value", NEGATIVE, 3, "0", "padding"),
    ],
)
def test_known_mistakes_get_their_diagnosis(topic, words, layer, level, wrong, diagnosis):
    assert diagnosis in mark(first_about(topic, words, layer, level), wrong).message


def test_an_averaged_tied_gradient_is_diagnosed():
    question = first_about("tied", "", X_WITH_K)
    assert "averaged" in mark(question, f"{question.answer_text}/4").message


def test_a_seed_keeps_its_questions():
    """Teachers' links depend on it."""
    answers = [" ".join(q.answer_text for q in Quiz(level=level, seed=7).questions(110)) for level in LEVELS]
    assert [crc32(text.encode()) for text in answers] == [354033673, 3786681937, 3776034758]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"topics": ()}, "at least one"),
        ({"topics": ("x",)}, 'no topic "x"'),
        ({"level": 4}, "no level 4"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Quiz(**settings)


def test_layers_with_nothing_to_ask_are_refused():
    with pytest.raises(InputError, match="Fill a hole"):
        Quiz(layer=own((3,), [Filter([1], holes=[1])])).question(1)
    with pytest.raises(InputError, match="too large"):
        Quiz(("sop",), layer=Layer(np.full(3, 1e300), PartialNetwork((3,), [[1e300]]))).question(1)


def test_the_terms_that_a_question_gives_away_complete_the_real_sum():
    random = np.random.RandomState(0)
    tensor, kernel = random.randint(0, 9, (6, 7)), random.randint(-3, 4, (5, 5))
    layer = Layer(tensor.astype(float), PartialNetwork(tensor.shape, [kernel], padding=1))
    for question in Quiz(("sop",), layer=layer).questions(10):
        assert "the others add up to" in question.text
        row, column = ints(re.search(CELL, question.text)[1])
        window = np.pad(tensor, 1)[row - 1 : row + 4, column - 1 : column + 4]
        assert question.answer.numbers == ((window * kernel).sum(),)


# A diagnosis that blames another convention is fair only if the question has stated its own.
STATED = {
    "ties with the winner": "Of tied cells",
    "Only those it wins": "Of tied cells",
    "row-major": "down each column",
    "counts from 0": "from 1",
    "one window too far": "from 1",
    "flips the filter": "not flipped",
    "lets the padding win": "Padding never wins",
    "not neurons": "Padding cells are not neurons",
    "starts the first window on the input": "Padding",
    '"Same" padding keeps': '"Same" padding gives',
}


def test_a_question_states_every_convention_that_it_marks_by():
    met = set()
    for level in LEVELS:
        for question in Quiz(level=level, seed=3).questions(330):
            for words in (words for words in STATED if words in " ".join(question.wrong_answers)):
                assert STATED[words] in question.setting, (question.text, words)
                met.add(words)
    assert met == set(STATED)


def test_a_tie_across_slices_goes_as_the_question_says():
    tensor = np.zeros((2, 2, 2))
    tensor[1, 0, 0] = tensor[0, 1, 0] = tensor[0, 0, 1] = 5
    question = Quiz(("argmax",), layer=Layer(tensor, PartialNetwork(tensor.shape, [tensor]))).question(1)
    assert "the smallest row number wins, then the smallest column number" in question.setting
    assert mark(question, "slice 2, row 1, column 1").kind == "right"


def test_no_edge_leaves_a_hole_in_the_input():
    network = PartialNetwork((3, 3), [[[1, 2], [3, 4]]], holes=np.ones((3, 3)))
    for seed in range(5):
        question = Quiz(("weight",), 1, seed, Layer(np.zeros((3, 3)), network)).question(1)
        assert question.answer_text == "0"
        assert "a hole at input cell" in question.facts[-1]
