"""Each interface words a remedy its own way."""

import ast
import pickle
import re

import pandas as pd
import pytest

import churnsift
from churnsift.core.base.notices import Notice, Option, as_flag, as_keyword
from churnsift.pages.ui.remedies import on_page
from pagetest import Pages
from support import INPUTS, ROOT, churnsift_json
from support import churnsift as command

AMBIGUOUS = b"joined,churn\n" + b"01/02/2024,Yes\n03/04/2024,No\n" * 9


def test_a_users_text_is_left_alone():
    notice = Notice("leak", "Left out 'a --keep {b}'.", Option("keep", "a --keep {b}"))
    assert notice.worded(as_flag) == "Left out 'a --keep {b}' (see --keep 'a --keep {b}')."
    assert notice.worded(as_keyword) == "Left out 'a --keep {b}' (see keep='a --keep {b}')."
    assert on_page(notice) == "Left out 'a --keep {b}' (see “Role: attribute”)."


def test_a_notice_names_a_flag_a_keyword_or_a_button():
    file = INPUTS / "leak_by_blank.csv"
    assert any("--keep exit_fee" in text for text in churnsift_json("fit", file)["notices"])
    for notices in (churnsift.read_table(file).notices, churnsift.fit(file).summary()["notices"]):
        assert any("keep='exit_fee'" in text for text in notices)
    pages = Pages("data", file.name)
    assert "may leak the label" in pages.press("remedy_keep_exit_fee")
    assert "exit_fee" in [column.name for column in pages.visit.table.attributes]
    pages.press("remedy_drop_exit_fee")
    assert "exit_fee" not in [column.name for column in pages.visit.table.attributes]


def test_repeated_customers_are_kept_together_and_one_press_undoes_that():
    frame = pd.read_csv(INPUTS / "clean.csv")
    pages = Pages("data", frame.assign(customer_id=frame["customer_id"].repeat(2).array[:300]))
    assert pages.visit.table.split.groups is not None
    assert "as asked" in pages.press("remedy_split_rows_True")
    assert (pages.widget("split").value, pages.visit.table.split.groups) == ("Row by row", None)
    assert "stay in one part" in pages.press("remedy_split_rows_False")


def test_another_alphabet_is_one_press_from_being_read():
    frame = pd.read_csv(INPUTS / "clean.csv").assign(region=["Москва", "Казань"] * 150)
    pages = Pages("data")
    assert "Which reading" in pages.give("upload", "ru.csv", frame.to_csv().encode("cp1251"))
    pages.press("reply0_0")
    assert pages.visit.table.frame["region"][0] == "Москва"


def test_what_is_said_of_many_columns_is_said_once_and_the_leak_first():
    frame = pd.read_csv(INPUTS / "leak_by_blank.csv")
    for k in range(40):
        frame[f"v{k}"] = frame["balance"].sample(frac=1, random_state=k).astype(str).array
        frame.loc[k::7, f"v{k}"] = "?"
    notices = churnsift.read_table(frame.to_csv(index=False).encode()).notices
    assert len(notices) <= 5 and "exit_fee" in notices[0]
    assert sum("Likewise 39 more columns" in notice for notice in notices) == 1


def test_an_error_names_a_flag_or_a_keyword_and_survives_pickling(tmp_path):
    (tmp_path / "table.csv").write_bytes(AMBIGUOUS)
    assert "(see --date-order)" in command("inspect", tmp_path / "table.csv")[2]
    with pytest.raises(churnsift.InputError, match=r"\(see date_order=\)") as raised:
        churnsift.read_table(AMBIGUOUS)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.notice) == (str(raised.value), raised.value.notice)


def test_no_message_of_the_core_or_the_pages_spells_a_flag():
    spelt = []
    for path in [*(ROOT / "core").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]
        spelt += [t for t in texts if isinstance(t, str) and re.search(r"--[a-z]{2}", t)]
    assert spelt == []
