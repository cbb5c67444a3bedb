"""What a user does on the pages."""

from playwright.sync_api import expect


def settled(page):
    """Wait until the files are read and the form is kept."""
    page.locator("#study:not([data-kept=no]):not(:has(#files[aria-busy]))").wait_for()


def choose(page, name, file):
    page.set_input_files(f"#field-{name}", file)
    page.locator(f"[data-input={name}].filled").wait_for(state="attached")
    settled(page)


def ran(page, number=1):
    """Wait for a run's result, or fail at once with the error that the page shows."""
    current = f".runs [aria-current][data-number='{number}']" if number else ".result"
    page.locator(
        f"#result:not(.busy) {current}, .error:not(:empty), #result.failed:not(.busy)"
    ).first.wait_for(state="attached")
    assert page.locator(".error:not(:empty), .question:not(:empty)").all_inner_texts() == []
    expect(page.locator(current)).to_be_visible()


def report(page, number=1):
    ran(page, number)
    frame = page.frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for()
    return frame


def download(page, selector, folder):
    with page.expect_download() as started:
        page.click(selector)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def document(page):
    return page.request.get(page.get_attribute("[href*='/json?']", "href"), timeout=0).json()


def drag(page, source, target):
    # The page shifts while its files and its report come in.
    settled(page)
    page.locator("iframe[style*=height]").wait_for(state="attached")
    before = None
    while before != (before := page.locator(source).bounding_box()):
        page.locator(source).evaluate("one => one.scrollIntoView({ block: 'center' })")
        page.wait_for_timeout(500)
    page.hover(source)
    page.mouse.down()
    box = page.locator(target).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
