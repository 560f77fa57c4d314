"""Every file that a user gives is decoded by one call."""

import random

import pytest

from symbolic_nbdpd.decoding import decoded
from symbolic_nbdpd.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "µ\n1\n2\n", "Größe;é\r\n1\xa0234,5;–2 €\r\n", "$x^2$ é ± µ ² × °"])
def test_the_usual_encodings(text, encoding):
    assert decoded(text.encode(encoding)) == text


def test_valid_utf_8_is_never_taken_for_anything_else():
    choose = random.Random(0).choices
    texts = ["x\n−2", "% coding: latin-1\né", *("".join(choose("φγ≥∫²−é{}^\\ 1\n中", k=k)) for k in range(1, 300))]
    assert [decoded(text.encode()) for text in texts] == texts


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\x03\x04\x14\0\0\0"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(InputError, match="not a text file"):
        decoded(data)
