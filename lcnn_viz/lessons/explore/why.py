"""Why this answer? Saliency, Grad-CAM and occlusion, each with the numbers that it is made from."""

from math import ceil

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.words import counted, number_text, shape_text
from lcnn_viz.drawing.grids import coordinates, factor, product
from lcnn_viz.drawing.signals import is_signal
from lcnn_viz.lessons.explore.answer import answer_bars, class_name, neuron_name
from lcnn_viz.lessons.explore.figure import ALARM, ModelFigure
from lcnn_viz.lessons.explore.heat import Heat, heat_scale
from lcnn_viz.lessons.explore.pictures import bars, centred, numbers
from lcnn_viz.lessons.explore.pointing import FIELD
from lcnn_viz.nn.attribution import Patches, grad_cam, occlusion, stretched
from lcnn_viz.player import Expr, Part, listing, result, span, strong, table, text, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job

PLACES, MAPS = 3200, 4  # The most places that can be pointed at, and Grad-CAM's maps that are shown.
ALPHA_WIDTH = 11.0
MAP_CELLS = 20_000  # In those maps together, since their numbers are sent.


def saliency(figure: ModelFigure) -> Row:
    """On a large input, a place is a small block of pixels, and speaks of the strongest number in it."""
    gradient, notation = _laid_out(figure, figure.gradient(0)), figure.stages.notation
    size = abs(gradient).max(axis=-1)
    steps = [ceil(n / PLACES ** (1 / size.ndim)) for n in size.shape]
    starts = [np.arange(0, n, step) for n, step in zip(size.shape, steps, strict=True)]
    heat, strongest = (
        Heat(figure, size / (np.quantile(size, 0.995) or 1), starts, _input(figure)),
        _strongest(gradient, steps),
    )
    part, channel = heat.part, int(abs(gradient).reshape(size.size, -1).sum(axis=0).argmax())
    pixel, slope = table(strongest)[part.index], table(gradient.ravel(order="F")[strongest])[part.index]
    signed = heat.working(gradient, 0, (14, 14), [channel], through=heat.peak)
    along = pixel.unravel(gradient.shape)[:-1]
    heat.point_at(signed)
    for picture in (signed, heat.picture):
        picture.box(part, along, along, 0, FIELD)
    part.say(
        strong("Input cell ", coordinates(pixel, figure.stages.shape(0), notation=notation)),
        ": gradient ",
        result(slope),
    )
    change = "0.01·", factor(slope), " = ", slope * 0.01
    part.say("Raising it by 0.01 changes ", _subject(figure), " by about ", *change, ".")
    _introduce(
        figure, "Saliency", "How much would a little more of each pixel change it? That is its gradient."
    )
    heat.explain(np.quantile(size, 0.995), "the gradient's size")
    which = f"channel {channel + notation.base}: " if gradient.shape[-1] > 1 else ""
    working = signed.titled("∂ input", f"{which}blue raises it, orange lowers it")
    working.colour_bar = True
    return _row(figure, [working, "→", heat.picture.titled("saliency", "the gradient's size")])


def gradcam(figure: ModelFigure, stage: int) -> Row:
    stages, base, under = figure.stages, figure.stages.notation.base, figure.run.given.picture
    maps = figure.values(stage)
    lies_over = maps.ndim == under.ndim and not stages.is_flat(0)
    under = under if lies_over else np.ones(maps[..., :1].shape)
    # A "no" is the more certain, the lower the one score is.
    is_no = figure.reading.is_binary and figure.start.stage == stages.scores and _score(figure) < 0
    sizes, gradient = under.shape[:-1], -figure.gradient(stage) if is_no else figure.gradient(stage)
    weights, terms, coarse = grad_cam(maps, gradient)
    count = np.clip(MAP_CELLS // coarse.size, 1, MAPS)
    top = np.argsort(-terms.clip(0).reshape(coarse.size, -1).sum(axis=0), kind="stable")[:count]
    starts = [np.arange(q) * n // q for q, n in zip(coarse.shape, sizes, strict=True)]
    heat = Heat(figure, stretched(coarse, sizes) / (coarse.max() or 1), starts, under)
    heat.outline(starts, [ceil(n / q) for q, n in zip(coarse.shape, sizes, strict=True)])
    part, peak = heat.part, tuple(map(int, np.unravel_index(coarse.argmax(), coarse.shape)))
    shown = heat.working(maps, stage, (5.5, 23.0), top.tolist(), across=1, through=peak, side=56)
    total = heat.working(coarse[..., None], stage, (8.0, 8.0), through=peak)
    if not is_signal(coarse.shape):  # A line keeps its own range.
        total.grid.scale = heat_scale(float(coarse.max()))
    total.grid.colour_bar = shown.grid.colour_bar = True
    for picture in (shown, total):
        part.pointed_at(picture.grid, picture.neuron % coarse.size)
        picture.ring(part, [*heat.along, table(picture.channels)])
    products = product(table(weights[top]), table(maps[..., top])[span(len(top)) * coarse.size + part.index])
    rest, others = table(np.delete(terms, top, axis=-1).sum(axis=-1))[part.index], len(weights) - len(top)
    more = text(" + ", factor(rest), f" from {counted(others, 'more map')}") if others else ""
    working = ": ReLU(Σ α·map) = ReLU(", listing(products, " + "), more, ") = "
    part.say(strong("Cell ", heat.cell(heat.along)), *working, result(table(coarse)[part.index]))
    how = f"Each map of layer {stage} is weighted by its mean gradient α, and they are added up."
    how += f" The signs are turned, to explain the answer “{class_name(figure, 0)}”." if is_no else ""
    _introduce(figure, "Grad-CAM", how if coarse.any() else f"{how} No sum is above 0, so nothing is lit.")
    heat.explain(coarse.max(), "raises the score")
    alphas = bars("α", [f"map {k + base}" for k in top], weights[top], (ALPHA_WIDTH, 12.0))
    if coarse.ndim == 2 and len(top) > 1:  # Each stands beside its map.
        alphas.zoom = max(alphas.zoom, shown.grid.height * shown.grid.zoom / len(top))
        alphas.aspect = ALPHA_WIDTH / alphas.zoom
    alphas.note = "mean gradient"
    shown.titled(f"layer {stage}", f"top {len(top)} of {len(weights):,}")
    total.titled("their sum", f"{shape_text(coarse.shape)}, where above 0")
    over = heat.picture.titled("Grad-CAM", "stretched over the input" if lies_over else "")
    row = _row(figure, [shown.grid, "×", alphas, "=", total.grid, "→", over])
    figure.scene.phone_rows = [row[:5], row[6:]]  # The heat stands beside the answer.
    return row


def occluded(figure: ModelFigure, percent: int) -> Job[Row]:
    run, start, sizes = figure.run, figure.start, _input(figure).shape[:-1]
    patches = Patches.over(sizes, percent)
    work = occlusion(run.forward, _laid_out(figure, figure.values(0)), patches, start)
    count = len(patches.blocks())
    after, winners = yield from run.job(
        ("occlusion", start, percent), work, count, f"Covering {count} patches in turn"
    )
    falls = _score(figure) - after.astype(np.float64)
    mean, axes = patches.spread(falls, sizes), zip(patches.starts, patches.size, strict=True)
    nearest = [np.r_[0, (each[1:] + each[:-1] + side) // 2] for each, side in axes]
    heat = Heat(figure, mean / (abs(mean).max() or 1), nearest, _input(figure))
    blank = "#808080" if any(run.model.scaling.mean) else "#000000"  # What the network reads as 0.
    part, corner = heat.part, heat.cell(heat.outline(patches.starts, patches.size, blank))
    grid = numbers("the fall", falls, (17.0, 13.0))
    grid.note = f"with each patch of {shape_text(patches.size)} covered"
    grid.scale, grid.colour_bar = heat_scale(abs(falls).max()), True
    part.pointed_at(grid)
    part.ring(grid, part.index)
    change = f" goes from {number_text(_score(figure))} to ", table(after)[part.index], ": a fall of "
    part.say(
        strong("With the patch at ", corner, " covered"),
        ", ",
        _subject(figure),
        *change,
        result(table(falls)[part.index]),
    )
    how = f"The network runs {count} more times, each with one patch blank."
    if figure.has_bars and figure.reading.picks_one_class and start.stage == figure.stages.scores:
        scores, is_binary = figure.values(start.stage).ravel(), figure.reading.is_binary
        answers = (after > 0).astype(np.int64) if is_binary else winners
        changed = answers != (scores[0] > 0 if is_binary else scores.argmax())
        names = table([class_name(figure, each) for each in answers.ravel(order="F").tolist()])
        part.say(
            "The answer ",
            table(["stays", "becomes"])[table(changed)[part.index]],
            " “",
            names[part.index],
            "”.",
        )
        how += f" The answer changes in {changed.sum() or 'none'} of them."
        if changed.any():
            figure.scene.always.ring(grid, table(np.flatnonzero(changed.ravel(order="F"))), ALARM)
            figure.scene.explain("ring", "the answer changes", ALARM)
    _introduce(figure, "Occlusion", how)
    heat.explain(abs(mean).max(), "raises the score")
    return _row(figure, [grid, "→", heat.picture.titled("occlusion", "the mean fall at each pixel")], part)


def _strongest(gradient: Floats, steps: list[int]) -> Ints:
    """For each block of this size, the neuron with the largest gradient of either sign."""
    *along, _ = np.unravel_index(np.arange(gradient.size), gradient.shape, order="F")
    blocks = [at // step for at, step in zip(along, steps, strict=True)]
    block = np.ravel_multi_index(blocks, [each.max() + 1 for each in blocks], order="F")
    order = np.lexsort((abs(gradient).ravel(order="F"), block))
    return order[np.flatnonzero(np.diff(block[order], append=-1))]


def _laid_out(figure: ModelFigure, tensor: Floats) -> Floats:
    """An input with no maps, such as a generator's, is drawn as one signal."""
    return tensor.reshape(-1, 1) if figure.stages.is_flat(0) else tensor


def _input(figure: ModelFigure) -> Floats:
    return _laid_out(figure, figure.run.given.picture)


def _score(figure: ModelFigure) -> float:
    return float(figure.run.forward.values[figure.start.stage][figure.start.number, 0])


def _subject(figure: ModelFigure) -> Expr:
    return verbatim(neuron_name(figure, figure.start))


def _introduce(figure: ModelFigure, method: str, how: str) -> None:
    figure.layers.say(strong(method, " of ", _subject(figure)), f", which is {number_text(_score(figure))}.")
    figure.layers.say(verbatim(how))
    other = ", or click another class" if figure.has_bars else ""
    figure.layers.say(f"Point at the picture for its numbers{other}.")


def _row(figure: ModelFigure, working: Row, covering: Part | None = None) -> Row:
    """The bars are of the whole input, so they fade while a patch is `covering` it."""
    if not figure.has_bars:
        return centred(working)
    answer = answer_bars(figure, (8.5, 16.0), picking=True)
    if covering:
        covering.veil(answer)
    return centred([*working, answer])
