"""Scores NumPy arrays through the C interface: score_with_numpy.py LIBBALEEN.SO MODEL"""

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_size_t, c_void_p

import numpy as np
from numpy.typing import NDArray


def names(*words: str) -> "ctypes.Array[c_char_p]":
    return (c_char_p * (len(words) + 1))(*(word.encode() for word in words), None)


def main(library: str, path: str) -> None:
    baleen = ctypes.CDLL(library)
    doubles = np.ctypeslib.ndpointer(np.float64, flags="C")
    baleen.baleen_error.restype = c_char_p
    baleen.baleen_open.restype = baleen.baleen_scorer_new.restype = c_void_p
    baleen.baleen_scorer_new.argtypes = [c_void_p, *3 * [POINTER(c_char_p)]]
    baleen.baleen_score_padded.argtypes = [c_void_p, c_size_t, doubles, c_void_p, c_size_t, doubles]
    baleen.baleen_close.argtypes = baleen.baleen_scorer_free.argtypes = [c_void_p]

    def check(has_worked: object) -> None:
        if not has_worked:
            sys.exit(baleen.baleen_error().decode(errors="replace"))

    check(model := baleen.baleen_open(path.encode()))
    inputs = names("sessions", "purchases", "spend"), names("country", "platform")
    check(scorer := baleen.baleen_scorer_new(model, *inputs, names("ltv", "pay_probability")))

    numbers = np.array([[25, 3, 60], [2, 0, 0]], dtype=np.float64)
    texts = np.array([["JP", "ios"], ["BR", "android"]], dtype="S")
    scores: NDArray[np.float64] = np.empty((len(numbers), 2))
    rows = len(numbers), numbers, texts.ctypes.data, texts.itemsize
    check(baleen.baleen_score_padded(scorer, *rows, scores) == 0)
    for ltv, pay_probability in scores:
        print(f"{ltv:.4f} expected; pays with probability {pay_probability:.4f}")

    baleen.baleen_scorer_free(scorer)
    baleen.baleen_close(model)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
