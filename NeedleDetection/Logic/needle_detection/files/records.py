"""A result as plain data, for JSON, and in words."""

from typing import Any

from ..core.result import Needle, Result, TipState

TIP_WARNINGS = {
    TipState.AMBIGUOUS: "tip and entry may be swapped",
    TipState.OUTSIDE: "the tip is outside the field of view",
}
DECIMALS = 4


def verdict(needle: Needle) -> str:
    """How far the needle can be trusted, in a few words."""
    confidence = f"confidence {needle.confidence:.2f}"
    return (
        f"{confidence}; {TIP_WARNINGS[needle.tip_state]}" if needle.tip_state in TIP_WARNINGS else confidence
    )


def needle_record(needle: Needle) -> dict[str, Any]:
    points = needle.points.astype(float).round(DECIMALS).tolist()
    return {
        "entry": points[0],
        "tip": points[-1],
        "points": points,
        "confidence": round(float(needle.confidence), DECIMALS),
        "tipState": needle.tip_state.value,
        "lengthMm": round(needle.length_mm, DECIMALS),
        "insertionAngleDegrees": round(needle.insertion_angle_degrees, DECIMALS),
    }


def result_record(result: Result) -> dict[str, Any]:
    """A result whose world is LPS."""
    record = {
        "coordinateSystem": "LPS",
        "needles": [needle_record(needle) for needle in result.needles],
        "notes": result.notes,
    }
    if result.alternatives:
        record["alternatives"] = [needle_record(needle) for needle in result.alternatives]
    return record
