"""Results as sentences."""

import re
from typing import Any

from slicer.i18n import tr as _

from ..core.result import TipState, TrackState
from ..errors import InputError
from ..mrml.guidance import Guidance
from ..mrml.lines import Line, Origin
from ..mrml.link import LinkState
from ..mrml.tracking import LiveTracking

NOTHING = "\N{EN DASH}"
Run = dict[str, Any] | None


def verdict(run: Run, count: int, line: Line | None, *, following: bool) -> str:
    """`following` says that there is a markup, although it may hold no needle at this moment."""
    if run is None:
        return _("Choose a volume and press Detect.")
    if line is None:
        if following:
            return _("No needle in this volume")
        sentence = _("No needle found") if run.get("none_found") else _("No needle shown")
    elif count > 1:
        sentence = _("{count} needles found").format(count=count)
    elif line.edited:
        return _("Needle edited")
    elif line.origin is Origin.NEXT_BEST:
        return _("Next-best line")
    else:
        sentence = _("Needle found")
    if run.get("seconds") and (line is not None or run.get("none_found")):
        return _("{sentence} in {seconds:.2f} s").format(sentence=sentence, seconds=run["seconds"])
    return sentence


def notes(run: Run, line: Line | None, *, following: bool) -> list[str]:
    sentences = [_in_panel_terms(note) for note in (run or {}).get("notes", ())]
    if line is None:
        if run and run.get("none_found") and not following:
            advice = _("Check the needle's size, click on it with Hint, set a region, or look at Next best.")
            sentences.insert(0, advice)
    elif line.edited:
        pass
    elif line.origin is Origin.NEXT_BEST:
        sentences.insert(
            0, _("The detector does not claim that this line is a needle; check it in the views.")
        )
    elif line.needle.tip_state is TipState.AMBIGUOUS:
        sentences.insert(0, _("Either end could be the tip; check it, and press Swap ends if it is wrong."))
    elif line.needle.tip_state is TipState.OUTSIDE:
        sentences.insert(0, _("The tip lies outside the field of view; the last visible point is shown."))
    return sentences


def readouts(line: Line | None) -> tuple[str, str, str, str]:
    """Confidence, inserted length, insertion angle and tip."""
    if line is None:
        return NOTHING, NOTHING, NOTHING, NOTHING
    needle = line.needle
    angle = _("{angle:z.1f}° to the probe's face").format(angle=needle.insertion_angle_degrees)
    tip = _("R {0:z.1f}, A {1:z.1f}, S {2:z.1f} mm").format(*needle.tip)
    return _confidence(line), _millimetres(needle.length_mm), angle, tip


def list_row(line: Line) -> tuple[str, ...]:
    tip_notes = {TipState.SEEN: "", TipState.AMBIGUOUS: _("which end?"), TipState.OUTSIDE: _("tip outside")}
    note = _("next best") if line.origin is Origin.NEXT_BEST else tip_notes[line.needle.tip_state]
    return (
        line.node.GetName(),
        _confidence(line),
        _millimetres(line.needle.length_mm),
        "" if line.edited else note,
    )


def guidance(to_target: Guidance | None) -> tuple[str, str]:
    """The sideways miss and the depth to go."""
    if to_target is None:
        return NOTHING, NOTHING
    depth = _millimetres(abs(to_target.depth_to_go_mm))
    if to_target.depth_to_go_mm < 0:
        depth = _("{depth} past the target").format(depth=depth)
    return _millimetres(to_target.miss_mm), depth


def tracking_status(tracking: LiveTracking | None) -> str:
    if tracking is None:
        return _("Off")
    if (age_seconds := tracking.age_seconds) is None:
        return _("Waiting for a volume")
    states = {
        TrackState.SEARCHING: _("Searching"),
        TrackState.TRACKING: _("Tracking"),
        TrackState.LOST: _("Lost"),
    }
    return _("{state}, {rate:.1f} volumes/s, {age:.2f} s old").format(
        state=states[tracking.track_state], rate=tracking.rate_hz, age=age_seconds
    )


def link_status(state: LinkState) -> str:
    return {
        LinkState.OFF: _("Not connected"),
        LinkState.WAITING: _("Waiting for the host"),
        LinkState.CONNECTED: _("Connected"),
    }[state]


def error_message(error: Exception) -> str:
    if isinstance(error, InputError):
        return _in_panel_terms(str(error))
    if isinstance(error, MemoryError):
        return _("There is not enough memory for this volume; crop it with the Crop Volume module.")
    cause = next(iter(str(error).splitlines()), "") or type(error).__name__
    return _("Something went wrong: {cause}").format(cause=cause)


def _in_panel_terms(message: str) -> str:
    """The rules are shared with the command line, whose options they name."""
    message = re.sub("give it in the volume's world.*", _("put it on the volume."), message)
    message = message.replace("--spacing X Y Z", _("Advanced > Voxel size"))
    return message.replace(
        "`needle-detection track`", _("Track whole sequence, after loading it as a sequence")
    )


def _confidence(line: Line) -> str:
    return _("edited") if line.edited else f"{line.needle.confidence:.0%}"


def _millimetres(length_mm: float) -> str:
    return _("{length:.1f} mm").format(length=length_mm)
