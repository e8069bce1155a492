import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.cli.console import ScreenFilter

DRAWING = "\x1b[1;31mcafé\x1b[0m\r\n\t\b\x07\x1b[2J\x1b[?1049h\x1b[10;5H\x1b(B\x1b7"


def shown(*pieces):
    screen = ScreenFilter()
    return "".join(map(screen.feed, pieces))


@pytest.mark.parametrize(
    "other",
    [
        "\x1b]52;c;aGk=\x07",  # sets the clipboard
        "\x1b]0;title\x1b\\",
        "\x1b[21t",  # has the terminal type its title
        "\x1bP$qm\x1b\\",
        "\x1b_Gf=100,t=f;L2V0Yw==\x1b\\",
        "\x1bktitle\x1b\\",
        "\x1b[5i",
        "\x05\x9d\x90",
    ],
)
def test_a_box_can_draw_and_do_nothing_else_however_its_output_is_split(other):
    output = (DRAWING + other + DRAWING).encode()
    assert {shown(output[:cut], output[cut:]) for cut in range(len(output))} == {DRAWING * 2}


@given(st.lists(st.sampled_from(["\x1b", "]", "[", "P", "52;", "t", "\x07", "\\", "\x9d", "\x00", "\x1b[21t"])))
def test_what_is_dropped_leaves_no_pieces_that_join_into_a_command(pieces):
    text = shown(*(piece.encode() for piece in pieces))
    assert not any(command in text for command in ("\x1b]", "\x1bP", "\x9d", "\x1b[21t", "\x1b[t"))
