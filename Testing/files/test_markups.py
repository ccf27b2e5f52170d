"""Markups as each Slicer version saved them."""

import json

import numpy as np
import pytest

from needle_detection import InputError
from needle_detection.files.markups import read_lines, read_markups, write_lines

LPS = [[1.5, -2, 3], [10, 20.25, -30]]
RAS = [[-1.5, 2, 3], [-10, -20.25, -30]]
COLUMNS = "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"


def fcsv(version, system, points, ending=""):
    rows = "".join(f'F,{x},{y},{z},0,0,0,1,1,1,0,"a, b",,{ending}\n' for x, y, z in points)
    return f"# Markups fiducial file version = {version}\n# CoordinateSystem = {system}\n{COLUMNS}{rows}"


def markup(points, kind="Line", **fields):
    return {"type": kind, "controlPoints": [{"position": list(point)} for point in points], **fields}


def mrk(*markups):
    return json.dumps({"markups": markups})


UNPLACED = markup(LPS, "Fiducial")
UNPLACED["controlPoints"].append({"position": "", "positionStatus": "undefined"})
SAVED_FORMS = {
    "slicer-3.fcsv": "# name = L\n# columns = label,x,y,z,sel,vis\na,-1.5,2,3,1,1\nb,-10,-20.25,-30,1,1\n",
    "slicer-4-ras.fcsv": fcsv(4.4, 0, RAS),
    "slicer-4-lps.fcsv": fcsv(4.8, 1, LPS),
    "slicer-4.11.FCSV": fcsv(4.11, "RAS", RAS),
    "slicer-5.fcsv": fcsv(5.6, "LPS", LPS, ",2,0") + "F,0,0,0,0,0,0,1,1,1,0,unplaced,,,0,0\n",
    "through-excel.fcsv": "\ufeff" + fcsv(4.4, 0, RAS).replace("\n", ",,,\r\n") + ",,,\r\n",
    "lps.mrk.json": mrk(markup(LPS, coordinateSystem="LPS", coordinateUnits="mm")),
    "ras.MRK.JSON": mrk(markup(RAS, coordinateSystem="RAS")),
    "unsaid.json": "\ufeff" + mrk(markup(LPS)),
    "microns.mrk.json": mrk(markup(np.multiply(LPS, 1000), coordinateUnits=["um", "UCUM", "micrometer"])),
    "unplaced.mrk.json": mrk(UNPLACED),
    "beside-a-box.mrk.json": mrk(markup([[0, 0, 0]], "ROI"), markup([]), markup(LPS, "Curve")),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_saved_form_gives_the_same_line_in_lps(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_FORMS[name].encode())
    np.testing.assert_allclose(read_lines(tmp_path / name), [LPS])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.mrk.json", "", "damaged"),
        ("t.mrk.json", "[1, 2]", "no markups file"),
        ("t.mrk.json", mrk(markup([[1, 2], [3, 4], [5, 6]])), "damaged"),
        ("t.mrk.json", mrk(markup([])), "no placed line"),
        ("t.mrk.json", mrk(markup([LPS[0], LPS[0]])), "two or more distinct points"),
        ("t.mrk.json", mrk(markup([LPS[0], [0, np.nan, 0]])), "not a number"),
        ("t.mrk.json", mrk(markup(LPS, coordinateUnits="furlong")), "unit 'furlong'"),
        ("t.fcsv", fcsv(4.4, 2, LPS), "coordinate system '2'"),
        ("t.fcsv", "a,1,2,3\nb,4,5,6\n", "names no coordinate system"),
    ],
)
def test_bad_markups_are_refused_with_file_and_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_lines(tmp_path / name)


def test_one_point_is_a_target_but_no_needle(tmp_path):
    (path := tmp_path / "target.fcsv").write_text(fcsv(4.4, 0, RAS[:1]))
    np.testing.assert_allclose(read_markups(path), [LPS[:1]])
    with pytest.raises(InputError, match="entry, then its tip"):
        read_lines(path)


def test_written_lines_and_curves_read_back(tmp_path):
    lines = [np.array(LPS), np.array([*LPS, [4, 5, 6]])]
    write_lines(tmp_path / "t.mrk.json", lines)
    assert [line.tolist() for line in read_lines(tmp_path / "t.mrk.json")] == [
        line.tolist() for line in lines
    ]
