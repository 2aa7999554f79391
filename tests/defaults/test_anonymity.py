"""Nothing that is shared names a few customers, or a column that was dropped."""

import re
import zipfile

import numpy as np
import pytest

import churnsift
from exports import fitted, members, saved, snapshots
from support import churnsift as command


def shared_texts(frame, folder, *options):
    """The model, its query, the report and the slides."""
    model, table = fitted(frame, folder, *options)[1], saved(frame, folder)
    for name in ("r.html", "r.pptx"):
        status, _, err = command("report", table, "--out", folder / name, "--value", 90, *options)
        assert status == 0, err
    with zipfile.ZipFile(folder / "r.pptx") as deck:
        slides = b"".join(deck.read(name) for name in deck.namelist() if name.endswith(".xml"))
    report = (folder / "r.html").read_text("utf-8")
    return [model.read_text("utf-8"), command("sql", model)[1], report, slides.decode()]


@pytest.mark.parametrize("shape", ["linear", "pairs"])
def test_a_value_of_a_few_customers_is_pooled_and_unnamed(shape, tmp_path):
    frame = members(1500, 2).assign(tariff=["Flex", "Saver", "Family"] * 500)
    frame.loc[frame.index[frame["attrition"] == 1][:4], "tariff"] = "Zebulon's deal"
    options = "--require", "tariff", "--max-attributes", 2, "--shape", shape
    texts = shared_texts(frame, tmp_path, *options)
    assert "Saver" in texts[0] and not any("Zebulon" in text for text in texts)


def test_a_customer_with_many_rows_is_still_one_customer(tmp_path):
    frame = snapshots(1, months=14).drop(columns="last_seen")
    number = frame["member_no"].str[1:].astype(int)
    stayer = number[frame["period"] == frame["period"].max()].iloc[0]
    frame["tariff"] = np.where(number == stayer, "Zebulon's deal", np.where(number % 2, "A", "B"))
    frame["holder"] = "Zebulon " + frame["member_no"]
    texts = shared_texts(frame, tmp_path, "--require", "tariff", "--max-attributes", 2)
    assert not any("Zebulon" in text for text in texts)


def test_a_dropped_column_appears_nowhere_and_stays_dropped(tmp_path):
    frame = members(1500, 3)
    frame.insert(
        1,
        "Ailment",
        np.where(
            frame["attrition"] & (frame.index % 2 == 0) | (frame.index % 9 == 0), "Gout", "Mumps"
        ),
    )
    texts = shared_texts(frame, tmp_path, "--drop", "ailment", "--kind", "Ailment=category")
    assert not any(re.search("(?i)ailment|\\bgout|mumps", text) for text in texts)
    again = churnsift.fit(frame, like=tmp_path / "model.json", max_attributes=4)
    assert "Ailment" not in again.attributes
    back = churnsift.fit(frame, like=tmp_path / "model.json", keep="Ailment", max_attributes=4)
    assert "Ailment" in back.attributes
    checked = churnsift.load_model(tmp_path / "model.json").check(
        members(1500, 4).assign(Ailment=frame["Ailment"])
    )
    assert "Ailment" not in {segment["column"] for segment in checked["segments"]}


def test_a_segment_of_one_customer_has_no_row_in_the_review():
    frame = members(1500, 2).assign(floor=[1, 2, 3] * 500)
    frame.loc[7, "floor"] = np.nan
    checked = (
        churnsift.fit(frame).keep().check(members(1500, 5).assign(floor=frame["floor"]), "floor")
    )
    assert min(segment["rows"] for segment in checked["segments"]) >= 499
