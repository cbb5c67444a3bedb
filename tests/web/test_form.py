"""The form, its runs, and what goes wrong with them."""

import pytest
from playwright.sync_api import expect

from grouptech.web.access import Access
from tests.web.browsing import choose, document, ran

BILLS = {"name": "bills.csv", "mimeType": "text/csv", "buffer": b"assembly,part\nPump,x\nPump,y\nValve,y"}


def recipes(count):
    rows = "".join(f"R{n},{n % 2 * 90 + n % 5},{n % 2 * 30 + n % 7},{n % 2 * 5 + 1}\n" for n in range(count))
    return {
        "name": f"{count}.csv",
        "mimeType": "text/csv",
        "buffer": f"recipe,heat,minutes,gain\n{rows}".encode(),
    }


def cases(client):
    answer = client.post("/api/reuse/list").json()
    return [case["assembly"] for case in answer.get("cases") or answer.get("tables", {}).get("cases", [])]


def test_a_list_always_offers_one_more_box(bare):
    bare.goto("/recipes")
    bare.click("#more-options summary")
    for name in ("settings", "ignore"):
        bare.fill(f"#field-{name}", "one")
        bare.locator(f"[name={name}]").nth(1).fill("two")
        expect(bare.locator(f"[name={name}]")).to_have_count(3)


def test_cancel_during_the_upload_adds_nothing(bare, client):
    held = []
    bare.route("**/uploads?*", lambda route: held.append(route))
    bare.goto("/reuse/add")
    bare.set_input_files("#field-boms", BILLS)
    bare.click("#start")
    bare.click("#cancel")
    expect(bare.locator("#progress")).to_contain_text("cancelled")
    expect(bare.locator("#files:not([aria-busy]) .filled")).to_have_count(0)
    assert len(held) == 1 and cases(client) == []


def test_a_case_is_picked_for_removal_and_comes_back(bare, client):
    client.post("/api/reuse/add", files={"boms": BILLS["buffer"]})
    bare.goto("/reuse/remove")
    bare.fill("#field-assembly", "pu")
    expect(bare.locator(".picks label:visible")).to_have_text(["Pump"])
    bare.get_by_label("Pump").check()
    bare.click("#start")
    ran(bare, None)
    assert cases(client) == ["Valve"]
    bare.click("#undo")
    bare.click("#start")
    ran(bare, None)
    assert cases(client) == ["Pump", "Valve"]


@pytest.mark.parametrize("way", ["button", "file"])
def test_a_kept_model_places_new_recipes_on_the_same_page(bare, way):
    bare.goto("/recipes")
    choose(bare, "table", recipes(40))
    bare.fill("#field-settings", "gain")
    bare.fill("#field-families", "2")
    bare.click("#more-options summary")
    bare.check("[name=save]")
    bare.click("#start")
    ran(bare)
    if way == "button":
        bare.click("#use-model")
        expect(bare.locator("[data-input=model].filled")).to_be_visible()
    else:
        model = bare.request.get(bare.get_attribute("[href*='/download/save']", "href")).body()
        choose(bare, "model", {"name": "kept.model", "mimeType": "application/zip", "buffer": model})
    bare.set_input_files("#field-table", recipes(4))
    bare.click("#start")
    ran(bare, 2)
    families = [recipe["family"] for recipe in document(bare)["recipes"]]
    assert families[:2] == families[2:] and families[0] != families[1]
    expect(bare.locator("#field-families")).to_be_disabled()


def test_a_report_is_marked_as_old_when_a_run_fails_or_the_form_changes(bare, routings):
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    ran(bare)
    expect(bare.locator(".old")).to_be_hidden()
    bare.fill("#field-shared", "Oven")
    expect(bare.locator(".old")).to_be_visible()
    bare.click("#start")
    expect(bare.locator(".error:not(:empty)")).to_contain_text("Oven")
    expect(bare.locator(".old")).to_contain_text("Run 1")
    bare.reload()
    expect(bare.locator(".old")).to_be_visible()
    bare.fill("#field-shared", "")
    expect(bare.locator(".old")).to_be_hidden()


@pytest.mark.parametrize("address", ["**/jobs/*", "**/reading/*", "**/runs/*"])
def test_a_dropped_request_is_sent_again(bare, routings, address):
    bare.route(address, lambda route: route.abort(), times=1)
    bare.goto("/cells")
    choose(bare, "routings", routings)
    bare.click("#start")
    ran(bare)
    assert "ERR_FAILED" in bare.faults.pop()


def test_a_shared_server_explains_its_token_and_takes_it(browser, start_server):
    client = start_server(Access(token="s3cret"))
    with browser.new_context(base_url=str(client.base_url), locale="zh-CN") as context:
        page = context.new_page()
        assert page.goto("/cells").status == 401
        expect(page.locator("h1")).to_contain_text("令牌")
        for token, sign in (("wrong", "[role=alert]"), ("s3cret", "#study")):
            page.fill("#token", token)
            page.keyboard.press("Enter")
            expect(page.locator(sign)).to_be_visible()
        assert "token" not in page.url
    assert client.get("/api/cells", headers={"accept": "text/html"}).json()["message"]
