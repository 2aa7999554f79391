import re

from playwright.sync_api import expect


def test_the_picture_follows_the_hand_without_the_server(visitor):
    dashboard = visitor("present?demo=subscription&max_attributes=2")
    page = dashboard.page
    sentence = page.locator(".annotation-text").first
    expect(sentence).to_contain_text("With 2 attributes, calling")
    dashboard.settle()
    before, sent = dashboard.chart("picture"), []
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.on("Network.webSocketFrameSent", sent.append)

    grip, rail = (page.locator(f".slider-{part}-rect").bounding_box() for part in ("grip", "rail"))
    page.mouse.move(grip["x"] + grip["width"] / 2, grip["y"] + grip["height"] / 2)
    page.mouse.down()
    page.mouse.move(rail["x"] + rail["width"] * 4 / 9, rail["y"], steps=6)
    expect(sentence).to_contain_text("With 5 attributes")  # the button is still held
    after = dashboard.chart("picture")
    assert (len(before[0]["x"]), len(after[0]["x"]), sent) == (2, 5, [])
    page.mouse.up()

    text = page.get_by_test_id("stMainBlockContainer").inner_text()
    assert "Contract" in text and not re.search("SVM|AUC|C1|validation|score", text)


def test_the_picture_has_the_whole_width_on_arrival_from_a_page_with_a_sidebar(visitor):
    dashboard = visitor("lp-svm?demo=subscription")
    dashboard.sees("Proven.")
    dashboard.go("Present")
    dashboard.page.locator(".slider-grip-rect").wait_for()
    assert dashboard.page.locator(".st-key-picture").bounding_box()["x"] < 100
