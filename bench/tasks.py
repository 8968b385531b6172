"""The tasks on which accuracy is measured, and what their scripts share.

The real ones are read from $BALEEN_DATA. A user's fold is the CRC-32 of the id modulo 5.
"""

import os
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

TOOL = Path(__file__).resolve().parents[1] / "build" / "baleen"
FOLDS = 5
LONGEST_RUN = 300


@dataclass
class Users:
    """A table with a row for each user."""

    file: Path
    id: str = "user"
    target: str = "ltv"
    ignore: str = ""

    def options(self) -> list[str]:
        ignored = ["--ignore", self.ignore] if self.ignore else []
        return ["--id", self.id, "--target", self.target, *ignored]

    def read(self) -> pd.DataFrame:
        return pd.read_csv(self.file, dtype=str, keep_default_na=False)


@dataclass
class Log:
    file: Path
    columns: str
    window: str
    horizon: int

    def options(self) -> list[str]:
        return f"{self.columns} {self.window}".split()


DATA = Path(os.environ.get("BALEEN_DATA", ""))
TABLES = {
    "lineage": Users(DATA / "lineage/accounts.csv.gz", "acc_id"),
    "pg17": Users(
        DATA / "pg17/policies.csv.gz",
        "id_client",
        "claim_amount",
        "id_vehicle,id_policy,id_year,claim_nb",
    ),
}
LOGS = {
    "cdnow": Log(
        DATA / "cdnow/transactions.csv.gz",
        "--user customer_id --time date --amount dollar_value",
        "--cutoff 1997-10-01",
        273,
    ),
    "online_retail": Log(
        DATA / "online_retail/transactions.csv.gz",
        "--user CustomerID --time InvoiceDate --amount UnitPrice --quantity Quantity",
        "--cutoff 2011-09-01",
        91,
    ),
}


def tool(*arguments: str | Path) -> str:
    return subprocess.run(
        [TOOL, *arguments], capture_output=True, text=True, check=True, timeout=LONGEST_RUN
    ).stdout


def simulated(folder: Path, *options: str | Path) -> Log:
    tool("simulate", *options, "--out", folder / "log.parquet")
    columns = (
        "--user user --time time --amount amount --install install_time --event event"
        " --numbers moves --attributes country,platform,campaign"
    )
    return Log(folder / "log.parquet", columns, "--observe 7d", 60)


def users_of(log: Log, folder: Path, *more: str) -> Users:
    tool("features", log.file, *log.options(), *more, "--out", folder / "users.csv")
    return Users(folder / "users.csv")


def fold_of(id: str) -> int:
    return zlib.crc32(id.encode()) % FOLDS


def gini(labels: ArrayLike, scores: ArrayLike) -> float:
    """On centred mid-ranks. It is computed here, so that the tool does not mark its own work."""
    both = pd.DataFrame({"label": labels, "score": scores})
    lifts = (both.rank() - (len(both) + 1) / 2).mul(both["label"], axis=0).sum()
    return float(lifts["score"] / lifts["label"])


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
