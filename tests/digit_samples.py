"""Digits to measure recognition on. The strokes are model-written, and no photograph is real.

Tune on TUNING, and only score UNSEEN. docs/models.md says how far those scores are blind.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def arc(x, y, wide, high, start, end):
    """Part of an ellipse. Degrees run clockwise from 3 o'clock, in a box of 100×100 with y downwards."""
    angles = np.radians(np.linspace(start, end, 16))
    return list(zip(x + wide * np.cos(angles), y + high * np.sin(angles), strict=True))


TUNING = {
    "0 oval": [arc(50, 50, 30, 50, -90, -450)],
    "0 left open": [arc(50, 50, 34, 50, -100, -435)],
    "1 plain": [[(50, 0), (50, 100)]],
    "1 serif": [[(32, 20), (52, 0), (52, 100)]],
    "2 curved": [[*arc(50, 27, 28, 27, 190, 395), (20, 100), (84, 100)]],
    "2 angular": [[(20, 8), (55, 0), (76, 15), (68, 45), (18, 98), (86, 94)]],
    "3 round": [arc(46, 24, 28, 24, 205, 450) + arc(46, 74, 32, 26, 270, 520)],
    "3 shallow": [arc(38, 23, 34, 23, 245, 440) + arc(38, 73, 40, 27, 280, 480)],
    "4 open": [[(26, 0), (20, 58), (84, 58)], [(68, 0), (68, 100)]],
    "4 closed": [[(66, 100), (66, 0), (14, 66), (88, 66)]],
    "5 round": [[(78, 0), (30, 0), *arc(46, 68, 33, 32, 232, 510)]],
    "5 loose bar": [[(30, 4), *arc(44, 70, 33, 30, 240, 500)], [(40, 4), (88, 0)]],
    "6 round": [arc(62, 66, 40, 66, 282, 180) + arc(50, 73, 28, 27, 180, -180)],
    "6 straight": [[(62, 0), *arc(50, 74, 27, 26, 205, -160)]],
    "7 plain": [[(16, 0), (84, 0), (40, 100)]],
    "7 barred": [[(16, 0), (82, 0), (42, 100)], [(36, 52), (84, 52)]],
    "8 rings": [arc(50, 23, 23, 23, 0, 360), arc(50, 73, 29, 27, 0, 360)],
    "8 crossed": [arc(50, 20, 26, 20, 380, 150) + arc(50, 78, 27, 22, -35, 215) + [(74, 27)]],
    "9 straight": [[*arc(48, 25, 27, 25, 350, -10), (72, 100)]],
    "9 curled": [arc(50, 27, 28, 27, 0, 360) + arc(44, 55, 34, 45, 0, 135)],
}
UNSEEN = {
    "0 round": [arc(50, 50, 42, 50, -70, -445)],
    "0 narrow": [[*arc(50, 50, 23, 50, -80, -440), (42, 10)]],
    "1 leaning": [[(62, 0), (52, 48), (40, 100)]],
    "1 serif and foot": [[(33, 17), (51, 0), (50, 100)], [(28, 100), (73, 100)]],
    "1 long serif": [[(26, 36), (60, 0), (56, 100)]],
    "2 looped": [[*arc(46, 28, 27, 28, 205, 370), *arc(32, 83, 18, 15, 35, 300), (88, 100)]],
    "2 swan": [[*arc(48, 22, 26, 22, 160, 380), (56, 62), (22, 96), (50, 93), (85, 99)]],
    "3 flat top": [[(22, 0), (76, 0), *arc(46, 70, 32, 30, 262, 515)]],
    "3 even": [arc(48, 25, 30, 25, 190, 460) + arc(48, 75, 30, 25, 260, 530)],
    "4 open, slanted": [[(44, 0), (14, 64), (88, 62)], [(66, 28), (62, 100)]],
    "4 square": [[(22, 0), (22, 50), (76, 50)], [(76, 0), (76, 100)]],
    "4 closed, leaning": [[(70, 0), (12, 60), (86, 62)], [(70, 0), (60, 100)]],
    "5 square": [[(80, 0), (24, 2), (22, 44), (60, 42), (78, 58), (77, 86), (58, 100), (20, 97)]],
    "5 like an S": [[(82, 2), (38, 4), (28, 36), *arc(45, 72, 30, 28, 285, 515)]],
    "6 hooked": [arc(54, 55, 33, 55, 310, 170) + arc(51, 72, 29, 28, 170, -170)],
    "6 small loop": [arc(70, 72, 44, 72, 262, 175) + arc(50, 80, 23, 20, 170, -200)],
    "7 hooked": [[(18, 20), (19, 2), (80, 0), (62, 50), (52, 100)]],
    "7 barred, upright": [[(20, 4), (74, 0), (56, 100)], [(40, 55), (88, 50)]],
    "8 even": [arc(50, 25, 26, 25, 90, 450), arc(50, 75, 26, 25, -90, 270)],
    "8 open top": [arc(50, 22, 25, 22, 310, 140) + arc(47, 79, 24, 21, -45, 210) + [(80, 12)]],
    "9 leaning": [[*arc(52, 24, 28, 24, 340, 10), (80, 14), (48, 100)]],
    "9 like a g": [[*arc(48, 24, 27, 24, 345, -15), *arc(50, 78, 26, 22, 0, 160)]],
}
PLACES = {  # Left, top, width and height, in the unit square.
    "full": (0.1, 0.1, 0.8, 0.8),
    "half": (0.3, 0.25, 0.45, 0.45),
    "tiny": (0.5, 0.4, 0.12, 0.12),
    "corner": (0.7, 0.68, 0.3, 0.3),
    "wide": (0.02, 0.2, 0.95, 0.6),
    "narrow": (0.05, 0.05, 0.6, 0.9),
}


def written(styles, random):
    """Each style in each place, with a lean and an unsteady hand: (digit, name, strokes)."""
    for name, strokes in styles.items():
        for place, (left, top, width, height) in PLACES.items():
            lean, phase = random.uniform(-0.1, 0.2), random.uniform(0, 7, 2)
            points = [np.array(stroke) / 100 for stroke in strokes]
            points = [
                p + 0.02 * np.sin(6 * p[:, ::-1] + phase) + random.normal(0, 0.005, p.shape) for p in points
            ]
            points = [p + (0.5 - p[:, 1:]) * (lean, 0) for p in points]
            yield (
                int(name[0]),
                f"{name}, {place}",
                [(p * (width, height) + (left, top)).clip(0, 1) for p in points],
            )


def penned(strokes, random, side=400):
    """Ink from 0 to 1, by a pen between a fiftieth and a sixth of the digit's height."""
    width = max(2, round(np.ptp(np.concatenate(strokes)[:, 1]) * side * random.uniform(0.02, 0.16)))
    page = Image.new("L", (side + 80, side + 80))
    for stroke in strokes:
        ImageDraw.Draw(page).line([tuple(p) for p in stroke * side + 40], 255, width, "curve")
    return np.asarray(page) / 255


def printed(digit, font, random):
    """`font` is a file, or None for Pillow's own."""
    size = int(random.uniform(40, 260))
    page, face = (
        Image.new("L", (400, 300)),
        ImageFont.truetype(font, size) if font else ImageFont.load_default(size),
    )
    ImageDraw.Draw(page).text(
        tuple(random.uniform(5, (380 - 0.7 * size, 290 - size))), str(digit), 255, face, "lt"
    )
    return np.asarray(page) / 255


def pasted(digit, random):
    """A 28×28 digit, enlarged, anywhere on a page."""
    side, page = random.randint(50, 290), Image.new("F", (400, 300))
    large = Image.fromarray(digit.astype(np.float32)).resize((side, side), Image.Resampling.BICUBIC)
    page.paste(large, (random.randint(400 - side), random.randint(300 - side)))
    return np.asarray(page).clip(0, 1)


MATERIALS = [  # Paper and pen.
    ((0.95, 0.95, 0.92), (0.1, 0.1, 0.1)),
    ((0.9, 0.88, 0.8), (0.1, 0.2, 0.7)),
    ((0.85, 0.9, 0.95), (0.85, 0.15, 0.15)),
    ((0.95, 0.9, 0.4), (0.1, 0.4, 0.2)),
    ((0.9, 0.9, 0.9), (0.55, 0.55, 0.55)),
    ((0.12, 0.25, 0.18), (0.9, 0.9, 0.85)),
]


def photographed(ink, random):
    """In colour, with light that fades across the page, a shadow's edge, dust and the camera's noise."""
    paper, pen = np.array(MATERIALS[random.randint(len(MATERIALS))])
    ink, places = ink.copy(), np.moveaxis(np.indices(ink.shape), 0, 2) / ink.shape - 0.5
    for row, column in random.randint(0, ink.shape, (3, 2)):
        ink[row : row + 2, column : column + 2] = 1
    edge = places @ random.normal(size=2) + random.uniform(-0.3, 0.3)
    shadow = random.uniform(0, 0.5) * (edge * random.uniform(5, 60)).clip(0, 1)
    light = (0.8 + places @ random.uniform(-0.25, 0.25, 2)) * (1 - shadow)
    picture = (paper + ink[..., None] * (pen - paper)) * light[..., None]
    return (picture + random.normal(0, 0.015, picture.shape)).clip(0, 1)
