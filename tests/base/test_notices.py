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


def test_repeated_customers_can_be_kept_together_at_a_press():
    frame = pd.read_csv(INPUTS / "clean.csv")
    pages = Pages("data", frame.assign(customer_id=frame["customer_id"].repeat(2).array[:300]))
    assert "repeats an earlier value" not in pages.press("remedy_split_group_customer_id")
    assert pages.widget("split").value == "By customer: customer_id"


def test_a_guessed_code_page_is_a_warning_and_one_press_from_the_western_one():
    frame = pd.read_csv(INPUTS / "clean.csv").assign(region=["Москва", "Казань"] * 150)
    pages = Pages("data", frame.to_csv(index=False).encode("cp1251"))
    assert "role=\"alert\">The text was read as Windows-1251, a guess. Check 'Москва'" in pages.text
    assert "a guess" not in pages.press("remedy_encoding_cp1252")
    assert pages.visit.table.frame["region"][0] == "Москва".encode("cp1251").decode("cp1252")


def test_an_error_names_a_flag_or_a_keyword_and_survives_pickling(tmp_path):
    (tmp_path / "table.csv").write_bytes(AMBIGUOUS)
    assert "(see --date-order)" in command("inspect", tmp_path / "table.csv")[2]
    with pytest.raises(churnsift.InputError, match=r"\(see date_order=\)") as raised:
        churnsift.read_table(AMBIGUOUS)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.notice) == (str(raised.value), raised.value.notice)


def test_the_independent_check_names_controls():
    pages = Pages("bilevel", pd.read_csv(INPUTS / "clean.csv")[:100])
    pages.press("start")
    assert "“A row counts as right by: margin”" in pages.run(bilevel_tab="Independent check")


def test_no_message_of_the_core_or_the_pages_spells_a_flag():
    spelt = []
    for path in [*(ROOT / "core").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]
        spelt += [t for t in texts if isinstance(t, str) and re.search(r"--[a-z]{2}", t)]
    assert spelt == []
