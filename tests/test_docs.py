"""Every code sample and example runs, and the manual's links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

import graphgeom as gg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CSV_EXAMPLE = ROOT / "examples" / "curves_from_csv.py"
TABLE = pd.DataFrame(gg.datasets.make_curves("cross", 600, random_state=0).X, columns=["x", "y"])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [script.name, *arguments])
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_samples_run_and_links_resolve(page):
    text, namespace = page.read_text(encoding="utf-8"), {}
    for sample in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(sample, page.name, "exec"), namespace)
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in gg.__all__ if f"`{name}" not in reference] == []


@pytest.mark.parametrize(
    "script", sorted(set(ROOT.glob("examples/*.py")) - {CSV_EXAMPLE}), ids=lambda s: s.name
)
def test_examples_write_their_pictures(script, monkeypatch):
    run(script, monkeypatch)
    assert list(Path().glob("*.png"))


@pytest.mark.parametrize(
    ("saved_as", "arguments"),
    [
        ({"index": False}, []),
        ({"index": True, "sep": "\t", "encoding": "utf-8-sig", "lineterminator": "\r\n"}, []),
        ({"index": False, "sep": ";", "decimal": ","}, ["x", "y", "--decimal", ","]),
    ],
)
def test_the_csv_example_reads_tables_as_people_save_them(saved_as, arguments, monkeypatch, capsys):
    TABLE.to_csv("points.csv", **saved_as)
    run(CSV_EXAMPLE, monkeypatch, "points.csv", *arguments)
    assert capsys.readouterr().out.startswith("600 rows of x, y: 2 curve(s)")
    assert Path("curves.png").exists()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"x","y"', '"{i}",{x},{y}'),
        ('"x" "y"', '"cell{i}" {x} {y}'),
        ('"","x","y"', '"{i}",{x},{y}'),
        ("X,id,x,y", "{i},cell{i},{x},{y}"),
        ("x,y", "{x},{y},"),
        ("x,y,note", "{i},{x},{y},NA"),
        ("x,note,y", "{x},,{y}"),
    ],
)
def test_the_csv_example_takes_no_row_names_for_coordinates(header, row):
    lines = [row.format(i=i + 1, x=x, y=y) for i, x, y in TABLE.itertuples()]
    Path("points.csv").write_text("\n".join([header, *lines]))
    points = runpy.run_path(str(CSV_EXAMPLE))["read_points"]("points.csv", [], ".")
    pd.testing.assert_frame_equal(points.reset_index(drop=True), TABLE)


def test_the_csv_example_asks_about_what_may_be_row_names(monkeypatch):
    TABLE.sample(300, random_state=0).to_csv("points.csv", index_label="X")
    with pytest.raises(SystemExit, match="'X' may hold row names"):
        run(CSV_EXAMPLE, monkeypatch, "points.csv")


@pytest.mark.parametrize(
    ("saved_as", "message"),
    [
        ({"header": False}, "first line holds numbers"),
        ({"sep": ";", "decimal": ","}, "column 'x' of X holds text"),
        ({"encoding": "utf-16"}, "not UTF-8"),
    ],
)
def test_the_csv_example_names_what_it_cannot_read(saved_as, message, monkeypatch):
    TABLE.to_csv("points.csv", index=False, **saved_as)
    with pytest.raises(SystemExit, match=message):
        run(CSV_EXAMPLE, monkeypatch, "points.csv")
