"""CASES.csv as people and spreadsheets save it."""

import csv

import pytest

from needle_detection import InputError
from needle_detection.core.settings import Settings
from needle_detection.files.cases import Case, read_cases, write_cases
from needle_detection.files.tables import write_table

CLEAN = """volume,truth,diameter_mm,count,curved
scans/é 1.nrrd,scans/é 1.mrk.json,0.72,2,true
empty.nrrd,,1.27,1,false
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("0.72", "0,72").replace("1.27", "1,27")
HEADER, _, ROWS = CLEAN.partition("\n")
SAVED_FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.replace("0.72", '"0,72"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "header case and units": "Volume, TRUTH ,Diameter (mm),Count,Curved?\n" + ROWS,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "title row": "Needle study, volume list;;;;\n;;;;\n" + SEMICOLONS,
    "total rows": CLEAN + "Total,,1.99,3,\nAverage:,,0.995,1.5,\n",
    "Windows separators": CLEAN.replace("/", "\\"),
    "German booleans": SEMICOLONS.replace("true", "WAHR").replace("false", "FALSCH"),
    "other columns": "".join(f"note,{line},\n" for line in CLEAN.splitlines()),
    "formatted numbers": CLEAN.replace("0.72,2", "0.72 mm,2.00"),
    "gauges": CLEAN.replace("diameter_mm", "gauge").replace("0.72", "22G").replace("1.27", "18"),
}


def read(tmp_path, text):
    (tmp_path / "cases.csv").write_bytes(text.encode())
    return read_cases(tmp_path / "cases.csv")


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_every_saved_form_gives_the_same_cases(tmp_path, form):
    assert read(tmp_path, SAVED_FORMS[form]) == [
        Case(tmp_path / "scans/é 1.nrrd", tmp_path / "scans/é 1.mrk.json", 0.72, 2, True),
        Case(tmp_path / "empty.nrrd", None, 1.27, 1, False),
    ]


def test_a_row_that_only_looks_like_a_total_is_kept(tmp_path):
    (tmp_path / "Total").mkdir()
    cases = read(tmp_path, "note,volume,truth\n,Total,\nmean,v.nrrd,")
    assert [case.volume.name for case in cases] == ["Total", "v.nrrd"]


def test_what_a_row_leaves_open_comes_from_the_defaults(tmp_path):
    (case,) = read(tmp_path, "truth,volume,count\nt.fcsv,v.nrrd,3")
    settings = case.settings(Settings(diameter_mm=2.0, curved=True))
    assert (settings.diameter_mm, settings.count, settings.curved) == (2.0, 3, True)


def test_a_list_that_moved_from_windows_finds_its_own_files_and_no_namesakes(tmp_path):
    (tmp_path / "p1").mkdir()
    (tmp_path / "p1/v.nrrd").touch()
    (tmp_path / "v.nrrd").touch()
    moved, missing = read(tmp_path, "volume,truth\nC:\\Study\\p1\\v.nrrd,\nC:\\Study\\p2\\v.nrrd,")
    assert moved.volume == tmp_path / "p1/v.nrrd"
    assert not missing.volume.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("image,label\na,b", "'volume' and 'truth'"),
        ("volume,truth,Volume\na,b,c", "two columns named 'volume'"),
        (HEADER, "lists no volumes"),
        (f"{HEADER}\n\n,t.fcsv", "line 3: The volume is missing"),
        (f"{HEADER}\nv,t,0,72,1,false", "line 2: There are more cells than columns"),
        (f"{HEADER}\nv,t,#DIV/0!", "line 2: The diameter is '#DIV/0!'"),
        (f"{HEADER}\nv,t,500", "line 2: A diameter of 500"),
        (f"{HEADER}\nv,t,1,2.5", "line 2: The count is 2.5"),
        (f"{HEADER}\nv,t,1,1,a bit", "line 2: 'curved' is 'a bit'"),
        ("volume,truth,gauge\nv,t,40", "line 2: The gauge '40'"),
    ],
)
def test_a_bad_list_is_refused_with_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_another_encoding_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "cases.csv").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_cases(tmp_path / "cases.csv")


def test_written_cases_read_back(tmp_path):
    cases = [
        Case(tmp_path / "=a, b.nrrd", tmp_path / "-a.fcsv", 0.6, 3, True),
        Case(tmp_path / "c.mha", None),
    ]
    write_cases(tmp_path / "cases.csv", cases)
    assert read_cases(tmp_path / "cases.csv") == cases


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t.csv", list("abcde"), [["=1+1", "@x", "-2+3", -2.5, None]])
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1] == ["'=1+1", "'@x", "'-2+3", "-2.5", ""]
