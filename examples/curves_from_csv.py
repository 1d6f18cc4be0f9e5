"""Draw the principal curves of a CSV file that has a header row."""

import argparse
import csv
import sys
from functools import partial

import pandas as pd

import graphgeom as gg


def read_table(path: str, decimal: str) -> pd.DataFrame:
    """The file's named columns. Row names, as R and pandas write them, have no name."""
    read = partial(
        pd.read_csv, path, sep=None, engine="python", decimal=decimal, encoding="utf-8-sig"
    )
    # If rows are longer than the header, they start with a row name or end with a separator.
    ends_with_separator = read(nrows=100, na_filter=False).iloc[:, -1].eq("").all()
    table = read(index_col=False if ends_with_separator else None)
    table = table.rename(columns=str.strip).dropna(how="all")
    return table[[name for name in table if name and not name.startswith("Unnamed:")]]


def default_columns(table: pd.DataFrame) -> list[str]:
    """The first two columns, after any that name or number the rows. Empty ones do not count."""
    filled = list(table.dropna(axis=1, how="all"))
    names = filled if len(filled) >= 2 else list(table)
    while len(names) > 2:
        first = pd.to_numeric(table[names[0]], errors="coerce")
        if first.isna().all() or first.diff().iloc[1:].eq(1).all():
            del names[0]
        elif first.is_unique and first.mod(1).eq(0).all():
            raise ValueError(
                f"Column {names[0]!r} may hold row names. Name the coordinates after the file."
            )
        else:
            break
    if len(table.columns) > 2:
        print(f"Using {names[:2]} of the columns {list(table)}. Name others after the file.")
    return names[:2]


def read_points(path: str, columns: list[str], decimal: str) -> pd.DataFrame:
    table = read_table(path, decimal)
    names = list(table)
    if pd.to_numeric(pd.Series(names[:1]).str.replace(decimal, "."), errors="coerce").notna().any():
        raise ValueError("The first line holds numbers. Add a line of column names above it.")
    if len(names) < 2 or not set(columns) <= set(names):
        raise ValueError(
            f"The first line names the columns {names}, but {columns or 'two'} are needed. "
            "Check the names, and remove any lines above them."
        )
    return table[columns or default_columns(table)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("columns", nargs="*", help="the coordinates (default: the first two)")
    parser.add_argument("--lonlat", action="store_true", help="they are longitude and latitude")
    parser.add_argument("--standardize", action="store_true", help="they differ in their units")
    parser.add_argument("--roads", action="store_true", help="join curves where they cross")
    parser.add_argument("--method", default="auto", choices=["auto", "published"])
    parser.add_argument("--decimal", default=".", help="the decimal mark (default: .)")
    parser.add_argument("--out", default="curves.png", help="the picture (default: curves.png)")
    options = parser.parse_args()
    model = gg.PrincipalCurves(
        method=options.method,
        metric="lonlat" if options.lonlat else "euclidean",
        standardize=options.standardize,
        crossings="junction" if options.roads else "pass",
        random_state=0,
    )
    try:
        points = read_points(options.file, options.columns, options.decimal)
        model.fit(points)
    except UnicodeDecodeError:
        sys.exit(f"{options.file} is not UTF-8 text. Save it as CSV in UTF-8.")
    except (OSError, ValueError, csv.Error) as error:
        hint = (
            "\nCheck that the names are on line 1, and --decimal." if "text" in str(error) else ""
        )
        sys.exit(f"{options.file}: {error}{hint}")
    print(
        f"{len(points)} rows of {', '.join(points)}: {len(model.curves_)} curve(s), "
        f"{model.graph_.size('weight'):.5g} long; {(model.labels_ < 0).sum()} clutter rows"
    )
    gg.plot(model, points).figure.savefig(options.out, dpi=150)


if __name__ == "__main__":
    main()
