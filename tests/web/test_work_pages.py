import re
from concurrent.futures import ThreadPoolExecutor, wait

from playwright.sync_api import expect

from tests.web.conftest import PHONE


def test_the_board_follows_an_agent_and_moves_cards_by_mouse_and_keyboard(page, todo, over_mcp):
    first = todo.task.create(title="Pay")
    todo.task.create(title="Ship", depends_on=[first.id])
    page.goto("/projects/WEB/board")
    page.locator("#open-WEB-2").press("Shift+ArrowRight")
    expect(page.locator("#toasts")).to_contain_text("blocked by WEB-1")
    over_mcp("task_complete", id=first.id)
    expect(page.locator("#column-done")).to_contain_text("Pay")
    page.locator("#open-WEB-2").press("Shift+ArrowRight")
    expect(page.locator("#column-in_progress")).to_contain_text("Ship")
    page.drag_and_drop("#card-WEB-2", "#column-in_review")
    expect(page.locator("#column-in_review")).to_contain_text("Ship")
    assert todo.task.get(id="WEB-2").status == "in_review"


def test_the_list_filters_by_its_url_and_a_bulk_edit_can_be_undone(page, axe, todo):
    for kind in ("bug", "bug", "task"):
        todo.task.create(title=f"A {kind}", type=kind)
    page.goto("/projects/WEB/list")
    page.get_by_label("Filters").get_by_label("Type").select_option("bug")
    page.wait_for_url("**type=bug**")
    expect(page.locator(".bulk .row")).to_have_count(2)
    page.get_by_label("Choose WEB-1").check()
    page.get_by_label("Choose WEB-2").check()
    page.get_by_label("New priority").select_option("high")
    axe(page)
    page.get_by_role("button", name="Change the chosen").click()
    undo = page.get_by_role("button", name="Undo")
    undo.wait_for()
    assert todo.task.list(priority="high").total == 2
    undo.click()
    expect(page.locator("#toasts")).to_have_text("Undone.")
    assert todo.task.list(priority="high").total == 0


def test_on_a_phone_the_tree_opens_and_an_item_is_edited_and_found(page_as, axe, todo):
    epic = todo.work_item.create(title="Checkout", type="epic")
    todo.task.create(title="Pay by card", parent=epic.id, acceptance_criteria=["Tested"])
    page = page_as("alice", PHONE)
    page.goto("/tree")
    page.get_by_label("Items in WEB").click()
    page.get_by_label("Items under WEB-1").click()
    page.get_by_role("link", name="Pay by card").click()
    page.get_by_role("checkbox", name="Tested").click()
    expect(page.get_by_role("checkbox", name="Tested")).to_be_checked()
    page.get_by_label("Write a comment").fill("Use **tokens**")
    page.get_by_role("button", name="Comment", exact=True).click()
    expect(page.locator("#comments strong")).to_have_text("tokens")
    page.locator("aside [name=priority]").select_option("critical")
    expect(page.locator("#history")).to_contain_text("updated priority")
    axe(page)
    page.locator("#history").get_by_role("button", name="Undo").first.click()
    expect(page.locator("aside [name=priority]")).to_have_value("medium")
    page.keyboard.press("Control+k")
    page.keyboard.type("check")
    expect(page.locator("#hits")).to_contain_text("Checkout")


def test_two_people_who_edit_one_text_get_a_conflict_and_keep_their_words(page, acme, todo):
    todo.task.create(title="Pay", description="Old")
    page.goto("/items/WEB-1")
    page.get_by_text("Edit the text").click()
    page.get_by_label("Its description").fill("Alice's")
    acme.connect("bob").task.update(id="WEB-1", description="Bob's")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Someone has changed the description")
    expect(page.get_by_label("Its description")).to_have_value("Alice's")
    expect(page.locator(".prose").first).to_have_text("Bob's")
    page.get_by_label("Its description").fill("Both")
    page.get_by_role("button", name="Save mine").click()
    expect(page.locator(".prose").first).to_have_text("Both")


def test_a_blocker_is_removed_and_a_label_added_meanwhile_stays(page, todo):
    todo.task.create(title="Ship", labels=["old"], depends_on=[todo.task.create(title="Pay").id])
    page.goto("/items/WEB-2")
    page.locator("[name=labels]").fill("mine")
    todo.task.update(id="WEB-2", add_labels=["theirs"])
    page.keyboard.press("Enter")
    expect(page.locator("[name=labels]")).to_have_value("theirs, mine")
    page.get_by_label("Stop waiting on WEB-1").click()
    expect(page.locator("#blockers")).not_to_contain_text("Pay")


def test_every_field_of_an_item_is_set_and_cleared_by_its_form(http, todo):
    http.post("/projects/WEB/items", data={"title": "Checkout", "type": "epic"})
    http.post("/projects/WEB/items", data={"title": "Pay"})
    values = {"assignee": "bob", "due_date": "2031-03-04", "points": "3", "parent": "WEB-1", "labels": "a, b"}
    assert http.post("/items/WEB-2", data=values).status_code == 303
    item = todo.task.get(id="WEB-2")
    assert (item.assignee, item.points, item.parent, item.labels) == ("bob", 3, "WEB-1", ("a", "b"))
    assert (
        http.post("/items/WEB-2", data=dict.fromkeys(values, "") | {"was_labels": "a, b"}).status_code == 303
    )
    item = todo.task.get(id="WEB-2")
    assert not any(getattr(item, name) for name in values)
    for edit, blocked in (("add", True), ("remove", False)):
        http.post("/items/WEB-2/blockers", data={edit: "WEB-1"})
        assert todo.task.get(id="WEB-2").blocked is blocked
    http.post("/items/WEB-2/deletion", data={"back": "/"})
    deleted = http.get("/items/WEB-2")
    assert deleted.status_code == 404
    http.post(re.search(r'action="(/items[^"]+)', deleted.text)[1])
    assert todo.task.get(id="WEB-2").title == "Pay"


def test_a_release_opens_as_a_list_of_its_own_items(http, todo):
    todo.release.create(name="Spring")
    todo.task.create(title="Inside", release="Spring")
    todo.task.create(title="Outside")
    html = http.get("/projects/WEB/list?release=Spring").text
    assert ("Inside" in html, "Outside" in html) == (True, False)


def test_a_repeated_filter_matches_any_of_its_values(http, todo):
    for priority in ("high", "medium", "low"):
        todo.task.create(title=f"Is {priority}", priority=priority)
    for view in ("list", "board"):
        html = http.get(f"/projects/WEB/{view}?priority=high&priority=low").text
        assert set(re.findall(r"Is (high|medium|low)", html)) == {"high", "low"}


def test_a_picker_offers_more_than_a_page_of_those_who_see_the_project(http, todo):
    todo.project.create(key="OPS")
    with todo.transaction() as batch:
        batch.member.create(name="elsewhere", projects=["OPS"])
        for number in range(110):
            batch.member.create(name=f"person-{number}")
    todo.task.create(title="Pay")
    for path in ("/items/WEB-1", "/projects/WEB/list"):
        html = http.get(path).text
        assert ("person-109" in html, "elsewhere" in html) == (True, False)


def test_of_edits_that_race_one_is_saved_and_the_rest_are_told(http_as, todo):
    todo.task.create(title="Pay", description="Old")
    document = todo.document.create(title="Rules", body="Old")
    clients = [http_as("alice") for _ in range(3)]
    for path, field in (("/items/WEB-1/text", "description"), (f"/documents/{document.id}", "body")):
        with ThreadPoolExecutor() as threads:
            # Each has read the old text by the time that it may write.
            with todo.transaction() as batch:
                batch.task.create(title="Holds the lock")
                forms = [{field: f"New {number}", f"was_{field}": "Old"} for number in range(len(clients))]
                sent = [
                    threads.submit(each.post, path, data=form)
                    for each, form in zip(clients, forms, strict=True)
                ]
                wait(sent, timeout=0.2)
            assert sorted(each.result().status_code for each in sent) == [303, 409, 409]
