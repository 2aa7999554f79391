import re

from playwright.sync_api import expect

FITS = """() => {
  const stage = document.querySelector('.cs-stage'), box = stage.getBoundingClientRect();
  const within = (part) => part.scrollHeight <= part.clientHeight + 1;
  return box.width > 0.92 * innerWidth && innerHeight - box.bottom < 30 && box.bottom <= innerHeight
    && within(stage.querySelector('ol')) && within(stage.closest('.stMain'));
}"""


def test_the_picture_follows_the_hand_and_the_keys_and_fills_the_screen(visitor):
    dashboard = visitor("lp-svm?demo=subscription&shape=linear&max_attributes=2")
    dashboard.sees("Proven.")
    dashboard.go("Present")  # from a page with a sidebar
    page, sentence, sent = dashboard.page, dashboard.headline, []
    expect(sentence).to_contain_text("With 2 attributes, calling 20%")
    dashboard.settle()
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.on("Network.webSocketFrameSent", sent.append)

    dashboard.drag_count(4 / 9, release=False)
    expect(sentence).to_contain_text("With 5 attributes")
    assert (page.locator(".cs-who li").count(), sent) == (5, [])
    page.mouse.up()

    sentence.click()
    for key in ["ArrowRight"] * 7 + ["ArrowUp"] * 3 + ["ArrowDown"]:
        page.keyboard.press(key)
    dashboard.settle()
    expect(sentence).to_contain_text("With 10 attributes, calling 22%")
    reached = int(re.search(r"reaches (\d+)%", sentence.inner_text())[1])
    assert page.locator(".cs-reach svg").first.locator("[fill*=churn]").count() == reached
    for width, height in ((1024, 768), (1280, 720), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(FITS)
    text = page.get_by_test_id("stMainBlockContainer").inner_text()
    assert "Contract is" in text and not re.search("SVM|AUC|C1|validation", text)
    dashboard.reload()
    expect(sentence).to_contain_text("With 10 attributes, calling 22%")
