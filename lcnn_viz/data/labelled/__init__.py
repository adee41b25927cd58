"""The forms that a labelled data set comes in. Each gives parts, which datasets_file.py puts together."""
