"""WAV files: a vector of samples from −1 to 1, or samples × channels."""

import re
import warnings
from io import BytesIO

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.data.readers.reading import Reading, decoding

WAV = re.compile(rb"(?:RIFF|RIFX|RF64)....WAVE", re.DOTALL)
DAMAGED = "The WAV file is damaged, cut short or compressed. Convert it: ffmpeg -i FILE sound.wav"


def read_sound(data: bytes) -> Reading:
    from scipy.io import wavfile

    with decoding(DAMAGED), warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
        rate, samples = wavfile.read(BytesIO(data))
        seconds = len(samples) / rate
    limits.CELLS.check(samples.size, "The sound")
    values = as_tensor(samples, "The sound")
    if samples.dtype.kind in "iu":  # Only 8 bits have no sign. Their silence is 128.
        loudest = 2 ** (8 * samples.itemsize - 1)
        values = values / loudest - (samples.dtype.kind == "u")
    channels = f", in {counted(values.shape[1], 'channel')}" if values.ndim == 2 else ""
    notes = [f"It lasts {number_text(seconds, 3)} s at {rate:,} samples a second{channels}."]
    if len(data) + 1 < 8 + int.from_bytes(data[4:8], "big" if data[3:4] == b"X" else "little") < 2**31:
        notes.append("The file is shorter than its header says, so the end may be missing.")
    return Reading(np.ascontiguousarray(values), "sound", tuple(notes), spacing=(1 / rate,), unit="s")
