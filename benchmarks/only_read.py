"""Read every file below the working folder with its format's usual library, and do nothing else."""

import json
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np


def table(path):
    csv = import_module("pyarrow.csv")
    with path.open() as file:
        delimiter = ";" if ";" in file.readline() else ","
    return csv.read_csv(path, parse_options=csv.ParseOptions(delimiter=delimiter))


def workbook(path):
    return list(import_module("openpyxl").load_workbook(path, read_only=True).active.values)


def archive(path):
    with zipfile.ZipFile(path) as members:
        return [json.loads(members.read(name)) for name in members.namelist()]


def database(path):
    return import_module("sqlite3").connect(path).execute("SELECT * FROM metrics").fetchall()


READERS = {
    ".csv": table,
    ".parquet": lambda path: import_module("pyarrow.parquet").ParquetFile(path).read(),
    ".xlsx": workbook,
    ".json": lambda path: json.loads(path.read_bytes()),
    ".jsonl": lambda path: [json.loads(line) for line in path.read_bytes().splitlines()],
    ".eval": archive,
    ".db": database,
    ".npy": np.load,
    ".png": lambda path: np.asarray(import_module("PIL.Image").open(path)),
    ".gz": lambda path: np.asarray(import_module("nibabel").load(path).dataobj),
}

if __name__ == "__main__":
    for found in filter(Path.is_file, Path().rglob("*")):
        READERS.get(found.suffix, Path.read_bytes)(found)
