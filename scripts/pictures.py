"""Retake the pictures in docs/images from the made-up demos."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.dashboard import Dashboard, open_browser, serve  # noqa: E402

FRAME_MS, WIDTH = 130, 900


def record_drags(dashboard: Dashboard) -> None:
    """Save an animation of C2, C1 and the map's point being dragged."""
    page, frames = dashboard.page, []
    clip = page.locator(".cs-explorer").bounding_box()
    clip = {key: value + (-8 if key in "xy" else 16) for key, value in clip.items()}

    def drag(selector: str, *corners: tuple[float, float]) -> None:
        box = page.locator(selector).bounding_box()
        places = np.linspace(0, len(corners) - 1, 8 * len(corners) - 7)
        xs, ys = (
            np.interp(places, range(len(corners)), side) for side in zip(*corners, strict=True)
        )
        for k, (x, y) in enumerate(zip(xs, ys, strict=True)):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if k == 0:
                page.mouse.down()
            page.evaluate("new Promise(requestAnimationFrame)")
            frame = Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
            frames.append(frame.resize((WIDTH, WIDTH * frame.height // frame.width)))
        page.mouse.up()
        dashboard.whole_map()

    drag("[aria-label^=C2]", (0.55, 0.5), (0.79, 0.5), (0.58, 0.5))
    drag("[aria-label^=C1]", (0.45, 0.5), (0.15, 0.5), (0.7, 0.5))
    drag(".cs-map svg", (0.75, 0.35), (0.85, 0.2), (0.55, 0.55))
    # With one palette, each frame stores only what differs from the last.
    height = frames[0].height
    strip = Image.fromarray(np.vstack(frames)).quantize(255)
    first, *rest = (
        strip.crop((0, top, WIDTH, top + height)) for top in range(0, strip.height, height)
    )
    file = ROOT / "docs" / "images" / "explorer.gif"
    first.save(file, save_all=True, append_images=rest, duration=FRAME_MS, loop=0, optimize=True)


def show_tabs(dashboard: Dashboard) -> None:
    """Scroll the tabs under the explorer up to the header."""
    dashboard.page.get_by_role("tablist").evaluate("tabs => tabs.scrollIntoView()")
    dashboard.page.get_by_test_id("stMain").evaluate("main => main.scrollBy(0, -60)")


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
        dashboard.first_model()
        dashboard.whole_map()
        take("lp-svm", "Proven.")
        record_drags(dashboard)
        dashboard.press("Recommended")
        dashboard.go("Bilevel")
        dashboard.press("Start the search")
        take("bilevel", "Proven.")
        dashboard.go("Compare")
        dashboard.press("Run the comparison")
        dashboard.page.get_by_role("button", name="Stop").first.wait_for(state="detached")
        take("compare", "test rows")
        dashboard.go("LP-SVM")
        dashboard.tab("Effects")
        show_tabs(dashboard)
        take("effects", "Highest")
        dashboard.tab("Can I trust it?")
        dashboard.sees("Would other customers")
        dashboard.nudge("How near counts", 2)
        dashboard.sees("within 5%")
        show_tabs(dashboard)
        take("trust", "indispensable")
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
        dashboard.page.get_by_text("drag across it").wait_for(timeout=300_000)
        dashboard.tab("Errors")
        show_tabs(dashboard)
        take("number", "Predicted against actual")
        dashboard = Dashboard(browser, url, "lp-svm?demo=trial")
        dashboard.first_model()
        dashboard.press("Keep this model")
        dashboard.go("Campaign")
        dashboard.sees("The call list")
        dashboard.tab("The model")
        show_tabs(dashboard)
        take("uplift", "At random")
        dashboard = Dashboard(browser, url)
        dashboard.press("Streaming service, as dated records")
        take("records", "Horizon, 30 days")


if __name__ == "__main__":
    main()
