import pandas as pd
from playwright.sync_api import expect

from support import churnsift


def test_from_three_uploaded_files_to_a_call_list(dashboard, tmp_path):
    churnsift("demo", folder := tmp_path / "records", "--name", "records")
    dashboard.press("No churn column? Build from dated records")
    box = dashboard.page.locator(".st-key-first_records input[type=file]")
    box.set_input_files(sorted(folder.iterdir()))
    expect(dashboard.headline).to_contain_text("left within 30 days")
    dashboard.sees("Horizon, 30 days")
    assert dashboard.controls()["Churned means"] == "A date in cancelled (accounts)"
    dashboard.press("Use this table")
    dashboard.go("LP-SVM")
    dashboard.sees("Proven.")
    dashboard.press("Keep this model")
    dashboard.go("Campaign")
    dashboard.sees("customers of 2025-06-30 for their risk of leaving within 30 days")
    calls = pd.read_csv(dashboard.download("Call list, CSV").path())
    accounts = pd.read_csv(folder / "accounts.csv", index_col="account_id")
    assert calls["account_id"].is_unique and len(calls) > 10
    assert accounts.loc[calls["account_id"], "cancelled"].isna().all()
    expect(dashboard.headline).to_contain_text(
        f"of {accounts['cancelled'].isna().sum():,} customers"
    )
