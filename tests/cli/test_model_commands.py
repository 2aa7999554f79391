import io

import pandas as pd
import pytest

from churnsift.cli.main import main
from churnsift.core.model.sql.query import to_sql


@pytest.fixture
def command(capsys, lines, customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines.save("model.json")
    customers(200, seed=2)[0].to_csv("new.csv", index=False)

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        return ending.value.code, *capsys.readouterr()

    return run


def test_score_lists_the_riskiest_first(command):
    status, out, err = command("score model.json new.csv --all-rows")
    listing = pd.read_csv(io.StringIO(out))
    assert status == 0 and "Realised lift" in err
    assert listing["rank"].tolist() == list(range(1, 201))
    line = "score model.json new.csv --all-rows --top 5 --base-rate 0.02 --out top.xlsx"
    assert command(line)[1] == ""
    top = pd.read_excel("top.xlsx", engine="calamine")
    assert top["customer_id"].equals(listing["customer_id"][:5])
    assert (top["probability"] < listing["probability"][:5]).all()


def test_score_plans_a_campaign(command):
    _, out, err = command("score model.json new.csv --value-column Fee --value 12 --capacity 30")
    listing = pd.read_csv(io.StringIO(out))
    current = (pd.read_csv("new.csv")["churn"] == "No").sum()
    assert f"The call list has 30 of the {current} customers" in err
    assert listing["call"].tolist() == ["yes"] * 30 + ["no"] * (current - 30)
    assert listing["expected_profit"].is_monotonic_decreasing


def test_sql_prints_only_the_query(command, lines):
    query = to_sql(lines, "postgres", "crm.people")
    assert command("sql model.json --dialect postgres --table crm.people") == (0, query, "")


def test_report_takes_the_options_of_fit_and_of_a_campaign(command, tmp_path):
    status, out, _ = command("report new.csv --out r.html --max-attributes 2 --value 300")
    assert status == 0 and out.startswith("With 2 of 4 attributes")
    assert "Keeping a customer is worth 300." in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("score new.csv model.json", "not a churnsift model"),
        ("score none.json new.csv", "Check the path"),
        ("score model.json new.csv --out new.csv", "would overwrite"),
        ("score model.json new.csv --out model.json", "would overwrite"),
        ("score model.json new.csv --capacity 9", "--value, --value-column"),
        ("score model.json new.csv --decimal x", "is not one of"),
        ("sql model.json --dialect excel", "Choose from"),
        ("report new.csv --out nowhere/r.html", "folder that exists"),
        ("report new.csv --out r.ppt", ".html or .pptx"),
        ("report new.csv --out r.html --segment customer_id", "makes no segments"),
        ("report new.csv --out r.html --display-name plan:Gold=G", "no value 'Gold'"),
        ("report new.csv --out r.html --calls c.csv", "needs a campaign"),
        ("score model.json new.csv --carry phone", "no column 'phone'"),
        ("report new.csv --out r.html --base-rate 12", "0.05 for 5%"),
        ("report new.csv --out r.html --value-column plan", "holds no numbers"),
    ],
)
def test_a_mistake_is_explained(command, line, message):
    status, out, err = command(line)
    assert (status, out) == (2, "") and message in err
