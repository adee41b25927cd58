"""What books and libraries do in different ways. A question states each one that its answer depends on."""

COUNTING = "Coordinates count from {1, row first|0, and end with row, column}."
LINEAR_INDEX = (
    "Indices count from {1, first axis|0, last dim} fastest: {down each column|along each row} in turn."
)
SOP_NUMBERS = (
    "Sop neurons count from {1, down each column, map after map|0, along each row, channel after channel}."
)
UNFLIPPED = "The filter is not flipped."
WHOLE_WINDOWS = "Only whole windows count."
SAME = '"Same" padding gives a window for every stride along the input, or part of one.'
TIES = (
    "Of tied cells, the one with the smallest "
    "{row number wins, then the smallest column number, and so on|flat index wins}."
)
PADDING_IS_ZERO = "Padding reads 0, and shifts no coordinates."
PADDING_NEVER_WINS = "Padding never wins, and shifts no coordinates."
NO_PADDING_NEURONS = "Padding cells are not neurons."
