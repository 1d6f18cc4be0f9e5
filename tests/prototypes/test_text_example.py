import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples" / "shrink_text_classifier.py"
EXAMPLE = runpy.run_path(str(SCRIPT))


def run(content, tmp_path, monkeypatch, *options):
    (tmp_path / "texts.csv").write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["", "texts.csv", *options])
    EXAMPLE["main"]()


def test_it_reads_a_table_as_a_spreadsheet_saves_it(tmp_path, monkeypatch, capsys):
    rows = [f'{i};NA;"rain; wind\r\nday{i}"\r\n{i};007;"goal, match day{i}"' for i in range(20)]
    content = "\r\n".join([";Label ;Body", *rows, ";;", ""]).encode("utf-8-sig")
    run(content, tmp_path, monkeypatch, "--text=body", "--delimiter=;")
    assert "refined, 3 prototypes: 100.0% right" in capsys.readouterr().out
    assert (tmp_path / "text_prototypes.png").exists()
    assert set(EXAMPLE["read_texts"]("texts.csv", "body", "label", ";")[1]) == {"NA", "007"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text;label\nrain;a\n", "Set --text, --label or --delimiter"),
        (b"text,label\nrain,a\nwind, hail,a\n", "Line 3 has 3 fields"),
        (b"text,label\nrain,\n", "Line 2 has no 'label'"),
        (b"text,label\nrain,a\nwind,a\n", "fewer than two different labels"),
        ("text,label\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_it_names_what_it_cannot_read(content, message, tmp_path, monkeypatch):
    with pytest.raises(SystemExit, match=message):
        run(content, tmp_path, monkeypatch)
