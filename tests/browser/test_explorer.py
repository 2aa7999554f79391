"""The explorer follows the hand without the server, and the server then agrees with it."""

import pytest
from playwright.sync_api import expect

from churnsift.core.schema.display import tidy
from dashboard import Dashboard
from hardship import delayed
from support import INPUTS, churnsift, churnsift_json

C1, C2 = "C1, the price of errors", "C2, the price of an attribute"
LATENCY = 300
# The parts that stick out of the explorer, or whose text is broken within a word.
MISFITS = """root => {
  const edge = root.getBoundingClientRect().right + 1;
  const sticksOut = part => !part.matches('h2 > *') && part.getBoundingClientRect().right > edge;
  const isBroken = part => !part.textContent.includes(' ') && part.getClientRects().length > 1;
  const parts = [...root.querySelectorAll('h1, h2, p, b, span, input, figure > *')];
  return parts.filter(part => sticksOut(part) || isBroken(part)).map(part => part.outerHTML);
}"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    churnsift("demo", file := tmp_path_factory.mktemp("demo") / "demo.csv")
    return file


@pytest.fixture(scope="module")
def explored(server, browser):
    """One page for several tests, since its map takes a while."""
    with delayed(server, LATENCY) as url:
        dashboard = Dashboard(browser, url, "lp-svm?demo=subscription", latency=LATENCY)
        dashboard.first_model()
        dashboard.whole_map()
        yield dashboard
        dashboard.page.context.close()


@pytest.fixture
def dashboard(explored):
    explored.page.set_viewport_size({"width": 1280, "height": 720})
    if explored.address() != {"demo": ["subscription"]}:
        explored.press("Recommended")
    explored.whole_map()
    return explored


def view(page):
    """All that a slider should change, once it is drawn."""
    page.evaluate("new Promise(requestAnimationFrame)")
    parts = (
        ".cs-headline",
        ".cs-figures",
        ".cs-path",
        ".cs-scores",
        ".cs-customers",
        ".cs-map svg",
    )
    return [page.locator(part).first.inner_html() for part in parts]


def agrees_with_the_command(dashboard, file):
    dashboard.settle()
    shown, address = dashboard.controls(), dashboard.address()
    c1, c2 = (shown[f"Exact {name}"] for name in (C1, C2))
    assert [float(address[name][0]) for name in ("c1", "c2")] == [float(c1), float(c2)]
    flags = [f"--{name}={value}" for name, (value,) in address.items() if name != "demo"]
    wanted = list(map(tidy, churnsift_json("fit", file, *flags)["attributes"]))
    assert dashboard.chips.all_inner_texts() == wanted
    return wanted


def test_everything_follows_each_drag_and_the_server_hears_on_release(dashboard, demo):
    page = dashboard.page
    for name, share, other in ((C1, 0.3, C2), (C2, 0.8, C1)):
        before, sent, handle = view(page), dashboard.sent, dashboard.slider(other).input_value()
        dashboard.drag(name, share, release=False)
        assert all(now != was for now, was in zip(view(page), before, strict=True))
        assert dashboard.sent == sent
        during = dashboard.chips.all_inner_texts()
        labels = page.locator(".cs-path .textpoint").all_text_contents()
        assert {label.strip() for label in labels} - {""} == set(during)
        page.mouse.up()
        assert agrees_with_the_command(dashboard, demo) == during
        assert dashboard.slider(other).input_value() == handle
        dashboard.whole_map()
    shown = dashboard.controls()
    dashboard.reload()
    assert dashboard.controls() == shown and dashboard.chips.all_inner_texts() == during


def test_a_drag_of_c2_keeps_the_hand_while_the_answer_to_c1_arrives(dashboard, demo):
    dashboard.drag(C1, 0.7)
    dashboard.drag(C2, 0.4, release=False)
    held = dashboard.slider(C2).input_value()
    dashboard.settle()
    assert "c1" in dashboard.address() and dashboard.slider(C2).input_value() == held
    box = dashboard.slider(C2).bounding_box()
    dashboard.page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 60, steps=3)
    dashboard.page.mouse.up()
    agrees_with_the_command(dashboard, demo)
    assert int(dashboard.slider(C2).input_value()) > 1.8 * int(held)


def test_the_maps_point_moves_both_sliders_and_its_star_is_the_recommended_model(dashboard, demo):
    page, first = dashboard.page, dashboard.controls()
    box, star = (page.locator(part).bounding_box() for part in (".cs-map svg", ".cs-star"))
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 0.5 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.2 * box["height"], steps=3)
    page.mouse.up()
    agrees_with_the_command(dashboard, demo)
    assert all(dashboard.controls()[name] != first[name] for name in (C1, C2))
    page.mouse.click(star["x"] + star["width"] / 2, star["y"] + star["height"] / 2)
    dashboard.settle()
    assert (dashboard.controls(), dashboard.address()) == (first, {"demo": ["subscription"]})
    expect(page.get_by_role("button", name="Recommended")).to_be_disabled()


def test_values_can_be_typed_and_keys_and_fingers_move_the_sliders(dashboard, demo):
    page = dashboard.page
    dashboard.type(f"Exact {C2}", "0,5")
    dashboard.sees("“0,5” was not used")
    dashboard.nudge(C1, 1)
    expect(page.get_by_text("was not used")).to_have_count(0)
    # C2's box is selected before the next frame shows what the new C1 makes of it.
    page.evaluate("""() => {
      const [c1, c2] = document.querySelectorAll('.cs-slider [type=text]');
      c1.value = '0.0123';
      c1.dispatchEvent(new Event('change'));
      c2.focus();
      c2.select();
      return new Promise(requestAnimationFrame);
    }""")
    page.keyboard.type("0.45678\n")
    count = len(agrees_with_the_command(dashboard, demo))
    assert dashboard.address()["c2"] == ["0.45678"] and dashboard.controls()[C1] == "0.0123"
    dashboard.box(f"Exact {C2}").blur()
    dashboard.box(f"Exact {C2}").click()
    page.keyboard.type("0.4567\n")
    expect(dashboard.box(f"Exact {C2}")).to_have_value("0.4567")
    dashboard.nudge(C2, 1)
    assert (fewer := len(agrees_with_the_command(dashboard, demo))) < count
    # A screen reader moves a slider by its smallest step, with no key.
    dashboard.slider(C2).evaluate("""s => {
      s.stepDown();
      for (const type of ['input', 'change']) s.dispatchEvent(new Event(type));
    }""")
    assert len(agrees_with_the_command(dashboard, demo)) > fewer

    touch, box = page.context.new_cdp_session(page), dashboard.slider(C2).bounding_box()
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    start, sent = int(dashboard.slider(C2).input_value()) / 500, dashboard.address()
    for kind, share in (("Start", start), ("Move", 0.4), ("Move", 0.1)):
        point = {"x": box["x"] + 8 + share * (box["width"] - 16), "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [point]})
    dashboard.settle()
    assert dashboard.chips.count() > count and dashboard.address() == sent
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    agrees_with_the_command(dashboard, demo)


def test_nothing_breaks_from_800_to_1920_pixels(dashboard):
    for width in (800, 900, 1100, 1920):
        dashboard.page.set_viewport_size({"width": width, "height": 800})
        dashboard.settle()
        assert dashboard.page.locator(".cs-explorer").evaluate(MISFITS) == [], width


def test_one_stop_ends_all_work_and_a_step_that_is_not_ready_looks_so(visitor):
    dashboard = visitor("lp-svm?demo=bank&shape=pairs&c1=1&c2=0")  # a proof of many minutes
    page, stop = dashboard.page, dashboard.page.get_by_role("button", name="Stop", exact=True)
    page.locator(".cs-chip").first.wait_for()
    page.mouse.wheel(0, 2000)
    expect(stop).to_be_in_viewport(ratio=1)
    dashboard.press("Stop")
    dashboard.sees("Continue the map")
    expect(stop).to_have_count(0)
    dashboard.sees("The search was stopped")
    dashboard.slider(C1).scroll_into_view_if_needed()
    dashboard.drag(C1, 0, release=False)
    dashboard.sees("not worked out yet")
    expect(page.locator(".cs-explorer .cs-answer")).to_have_css("opacity", "0.4")


def test_the_bilevel_price_follows_the_hand(visitor, demo):
    dashboard = visitor("bilevel?demo=subscription&max_attributes=3&metric=auc")
    dashboard.press("Start the search")
    dashboard.first_model()
    dashboard.chart("scores")
    count, sent = dashboard.chips.count(), dashboard.sent
    place = dashboard.page.locator(".cs-path").bounding_box()
    dashboard.drag("Price of an attribute", 0.8, release=False)
    expect(dashboard.chips).not_to_have_count(count)
    assert dashboard.page.locator(".cs-path").bounding_box() == place
    during = dashboard.chips.all_inner_texts()
    assert dashboard.sent == sent
    dashboard.page.mouse.up()
    dashboard.settle()
    flags = (
        "--method=bilevel",
        "--max-attributes=3",
        "--metric=auc",
        "--price",
        *dashboard.address()["price"],
    )
    wanted = list(map(tidy, churnsift_json("fit", demo, *flags)["attributes"]))
    assert dashboard.chips.all_inner_texts() == during == wanted


def test_the_download_works_offline_and_keeps_names_as_text(visitor, browser, tmp_path):
    dashboard = visitor()
    dashboard.upload(INPUTS / "markup_names.csv")
    dashboard.go("LP-SVM")
    dashboard.first_model()
    dashboard.download("Download the explorer").save_as(tmp_path / "page.html")
    with browser.new_context(offline=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator(".cs-chip")).to_have_text(dashboard.chips.all_inner_texts())
        page.locator(".js-plotly-plot .point").first.wait_for()
        before = view(page)
        for name, key in ((C1, "End"), (C2, "Home")):
            page.get_by_role("slider", name=name).press(key)
        assert all(now != was for now, was in zip(view(page)[2:], before[2:], strict=True))
        page.get_by_label(f"Exact {C1}").fill("0.3")
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"Exact {C1}")).to_have_value("0.2")
        expect(page.locator(".cs-chip", has_text="<b>in</b>")).to_have_count(1)
        page.get_by_role("button", name="Present").click()
        page.keyboard.press("ArrowUp")
        expect(page.locator(".cs-stage h1")).to_contain_text("calling 21% of customers")
        assert not errors
