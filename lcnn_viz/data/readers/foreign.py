"""Formats that we do not read. Each is named, with the line that converts it."""

import re
from typing import NamedTuple

from lcnn_viz.core.errors import InputError


class ForeignFormat(NamedTuple):
    start: bytes  # A pattern for its first bytes.
    name: str
    way_out: str


IF_TRUSTED = "If you trust it, convert it"
TABLE = '.to_csv("data.csv", index=False)'
UNPACK = "Unpack it, and give its folder or a .zip of that."
FORMATS = (
    ForeignFormat(
        rb"\x80[\x02-\x05]",
        "a pickle, which could run code",
        f'{IF_TRUSTED}; for a batch of CIFAR: d = pickle.load(open("FILE", "rb"), encoding="bytes"); '
        'numpy.savez("data.npz", inputs=d[b"data"], labels=d[b"labels"])',
    ),
    ForeignFormat(
        rb"PK\x03\x04.{26}[^/]{0,200}/data\.pkl",
        "from torch.save, so a pickle, which could run code",
        f'{IF_TRUSTED}: x, y = torch.load("FILE"); numpy.savez("data.npz", inputs=x, labels=y)',
    ),
    ForeignFormat(
        rb"MATLAB 7\.3 MAT", "a .mat file of version 7.3", "Save it again with save('data.mat', '-v7')."
    ),
    ForeignFormat(rb"\x89HDF\r\n", "HDF5", 'Convert it: numpy.savez("data.npz", **h5py.File("FILE"))'),
    ForeignFormat(rb"PAR1\x15", "Parquet", f'Convert it: pandas.read_parquet("FILE"){TABLE}'),
    ForeignFormat(rb"ARROW1\0\0", "Arrow or Feather", f'Convert it: pandas.read_feather("FILE"){TABLE}'),
    ForeignFormat(
        rb"(?i)(?:\s|%[^\n]*+)*+@relation\s",
        "ARFF",
        f'Convert it: pandas.DataFrame(scipy.io.arff.loadarff("FILE")[0]){TABLE}',
    ),
    ForeignFormat(
        rb"\xd0\xcf\x11\xe0",
        "an old Excel or Word document",
        f'Save it as .xlsx, or convert it: pandas.read_excel("FILE"){TABLE}',
    ),
    ForeignFormat(
        rb"(?:RDX[23]\n)?X\n\0\0\0[\x02\x03]",
        "R's own format",
        'Convert it in R: write.csv(readRDS("FILE"), "data.csv", row.names = FALSE)',
    ),
    ForeignFormat(
        rb".{128}DICM", "DICOM", 'Convert it: numpy.save("scan.npy", pydicom.dcmread("FILE").pixel_array)'
    ),
    ForeignFormat(rb"ID3[\x02-\x04]|fLaC|OggS", "compressed sound", "Convert it: ffmpeg -i FILE sound.wav"),
    ForeignFormat(rb"Rar!\x1a\x07", "a RAR archive", UNPACK),
    ForeignFormat(rb"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
    ForeignFormat(rb"BZh[1-9]1AY", "packed with bzip2", "Unpack it: bunzip2 FILE"),
    ForeignFormat(rb"\xfd7zXZ\0", "packed with xz", "Unpack it: unxz FILE"),
    ForeignFormat(rb"%PDF", "a PDF", "Copy the numbers from it, and paste them."),
    ForeignFormat(rb"\{\\rtf", "rich text", "Save it as plain text."),
)


def refuse_foreign(data: bytes) -> None:
    """
    >>> refuse_foreign(b"fLaC")
    Traceback (most recent call last):
    lcnn_viz.core.errors.InputError: The file is compressed sound. Convert it: ffmpeg -i FILE sound.wav
    """
    for start, name, way_out in FORMATS:
        if re.match(start, data[:100_000], re.DOTALL):
            raise InputError(f"The file is {name}. {way_out}")
