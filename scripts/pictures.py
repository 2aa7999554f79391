"""Retake the pictures in docs/images from the made-up demos."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.dashboard import Dashboard, open_browser, serve  # noqa: E402


def main() -> None:
    with serve() as url, open_browser() as browser:
        dashboard = Dashboard(browser, url, "?demo=subscription")

        def take(name: str, once: str) -> None:
            dashboard.sees(once)
            dashboard.page.mouse.move(900, 20)
            dashboard.page.wait_for_timeout(2500)
            dashboard.page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")

        take("data", "Training rows")
        dashboard.go("LP-SVM")
        take("lp-svm", "Proven.")
        dashboard.go("Bilevel")
        dashboard.press("Start the search")
        take("bilevel", "Proven.")
        dashboard.go("Compare")
        dashboard.press("Run the comparison")
        dashboard.page.get_by_role("button", name="Stop").first.wait_for(state="detached")
        take("compare", "test rows")
        dashboard.go("LP-SVM")
        dashboard.tab("Effects")
        take("effects", "Highest")
        dashboard.press("Keep this model")
        dashboard.go("Campaign")
        take("campaign", "Whom to call")
        dashboard.go("Present")
        take("present", "attributes")
        dashboard = Dashboard(browser, url, "?demo=subscription")
        dashboard.sees("Training rows")
        dashboard.choose("Label column", "Total paid")
        dashboard.press("Predict it as a number")
        dashboard.go("LP-SVM")
        dashboard.sees("Cross-validation chose")
        dashboard.tab("Errors")
        take("number", "Predicted against actual")
        dashboard = Dashboard(browser, url)
        dashboard.press("Streaming service, as dated records")
        take("records", "Horizon, 30 days")


if __name__ == "__main__":
    main()
