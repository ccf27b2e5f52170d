"""How the results look. Marks stay thin and small, so that the echo under them can be judged."""

from .nodes import Node, one_event

SELECTED_COLOUR = (1.0, 0.55, 0.0)
NEEDLE_COLOUR = (0.1, 0.65, 1.0)
SET_ASIDE_COLOUR = (0.6, 0.45, 1.0)
CANDIDATE_COLOUR = (0.3, 0.9, 0.4)
GUIDE_COLOUR = (1.0, 0.3, 0.7)


def style_markup(node: Node, colour: tuple[float, float, float]) -> None:
    display = node.GetDisplayNode()
    with one_event(display):
        display.SetSelectedColor(colour)
        display.SetGlyphScale(1.6)
        display.SetLineThickness(0.3)
        display.SetTextScale(2.6)


def style_needle(node: Node) -> None:
    style_markup(node, NEEDLE_COLOUR)
    # The panel gives the length; beside a name it would crowd a view of many needles.
    node.GetMeasurement("length").SetEnabled(False)


def highlight(node: Node, *, selected: bool) -> None:
    if (display := node.GetDisplayNode()) is not None:
        with one_event(display):
            display.SetSelectedColor(SELECTED_COLOUR if selected else NEEDLE_COLOUR)
            display.SetPointLabelsVisibility(selected)


def style_set_aside(node: Node) -> None:
    if (display := node.GetDisplayNode()) is not None:
        display.SetSelectedColor(SET_ASIDE_COLOUR)
        display.SetPointLabelsVisibility(False)
