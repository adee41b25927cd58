"""What books and libraries do in different ways. A question states each one that its answer depends on."""

COUNTING = "Coordinates count from 1, row first."
LINEAR_INDEX = "Indices count from 1, with the first axis fastest: down each column in turn."
SOP_NUMBERS = "Sop neurons count from 1, filter by filter, and down each column of a map in turn."
UNFLIPPED = "The filter is not flipped."
WHOLE_WINDOWS = "Only whole windows count."
SAME = '"Same" padding gives a window for every stride along the input, or part of one.'
TIES = "Of tied cells, the one with the smallest row number wins, then the smallest column number, and so on."
PADDING_IS_ZERO = "Padding reads 0, and lies outside the numbered cells."
PADDING_NEVER_WINS = "Padding never wins, and lies outside the numbered cells."
NO_PADDING_NEURONS = "Padding cells are not neurons."
