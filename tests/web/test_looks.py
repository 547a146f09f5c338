import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.web.conftest import PHONE
from todo_engine_web.markdown import markdown

LONG = "When a customer changes the country during checkout, the VAT is not recalculated " + "x" * 60
NAME = LONG[:58]
TABLE = "|" + " Throughput |" * 9 + "\n|" + "---|" * 9


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See https://example.com/a?b=1&c=2.", [("https://example.com/a?b=1&amp;c=2",) * 2]),
        ('https://example.com/"onclick="x', [("https://example.com/",) * 2]),
        ("[https://example.com](/items/WEB-1)", [("/items/WEB-1", "https://example.com")]),
        ("![<b>](https://example.com/a.png)", [("https://example.com/a.png", "&lt;b&gt;")]),
        ("[![Build](https://example.com/a.png)](/live)", [("/live", "Build")]),
        ("`https://example.com` ![x](javascript:alert(1)) ![x](data:image/png;base64,AA)", []),
    ],
)
def test_bare_urls_and_images_become_safe_links(text, links):
    html = markdown(text)
    assert re.findall(r'<a [^>]*href="([^"]*)">(.*?)</a>', html) == links
    assert "<img" not in html


def test_a_text_of_brackets_is_shown_unparsed():
    assert markdown("![" * 30_000).startswith("<pre>")


def test_a_task_list_has_boxes_and_code_does_not():
    html = markdown("- [x] One\n- [ ] Two\n\n```\n<li>[x] Three\n```")
    assert re.findall(r'<input [^>]*aria-label="([^"]+)', html) == ["Done", "Not done"]


@pytest.mark.parametrize("title", ["Why? 100%", "CI/CD"])
def test_an_item_tells_its_history_and_leads_to_what_it_blocks_and_cites(http, todo, title):
    todo.document.create(title=title)
    todo.task.create(title="Pay", documents=[title], references=["javascript:alert(1)"])
    todo.task.create(title="Ship", depends_on=["WEB-1"])
    todo.task.update(id="WEB-1", points=3)
    todo.task.complete(id="WEB-1")
    first, second = (http.get(f"/items/WEB-{number}").text for number in (1, 2))
    assert all(each in first for each in ("updated points to 3", "moved it from todo to done", "Blocks"))
    assert all(each in second for each in ("linked: WEB-1 blocks WEB-2", "It was unblocked"))
    assert 'href="javascript' not in first
    cited = re.search(r'Cites</span><div><a [^>]*href="([^"]+)', first)[1]
    assert title in http.get(cited).raise_for_status().text


def test_a_cancelled_edit_starts_again_from_the_saved_text(page, todo):
    todo.task.create(title="Pay", description="Old")
    page.goto("/items/WEB-1")
    page.keyboard.press("e")
    page.keyboard.type("Mine")
    todo.task.update(id="WEB-1", description="New")
    expect(page.locator(".saved")).to_have_text("New")
    page.locator("#text").get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Its description")).to_be_hidden()
    expect(page.get_by_label("Its description")).to_have_value("New")


def test_the_labels_of_milestones_stay_in_the_chart_and_apart(page, todo, clock):
    todo.task.create(title="Pay")
    for days in (2, 3, 40):
        todo.milestone.create(name=f"{days} {NAME}", due_date=clock.now.date() + timedelta(days))
    page.goto("/projects/WEB/gantt")
    chart = page.locator(".gantt header > svg").bounding_box()
    first, second, last = (each.bounding_box() for each in page.locator("text.milestone").all())
    assert second["y"] > first["y"] + 10
    assert last["x"] + last["width"] <= chart["x"] + chart["width"]


def test_long_text_makes_no_page_wider_than_a_phone(page_as, todo):
    todo.project.update(id="WEB", name=NAME)
    todo.member.create(name=NAME)
    sprint = todo.sprint.create(name=NAME)
    epic = todo.work_item.create(title=LONG, type="epic")
    task = todo.task.create(
        title=LONG,
        description=f"{LONG}\n\n{TABLE}",
        parent=epic.id,
        assignee="alice",
        sprint=NAME,
        labels=["x" * 40],
    )
    todo.task.claim(id=task.id)
    page = page_as("alice", PHONE)
    views = [f"/projects/WEB/{view}" for view in ("board", "list", "tree", "gantt", "reports", "sprints")]
    for path in (*views, "/", "/inbox", "/live", "/admin/members", "/items/WEB-2", f"/sprints/{sprint.id}"):
        assert page.goto(path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path


def test_a_later_page_of_a_gantt_chart_begins_at_its_own_rows(http, todo):
    steps = [{"ref": str(n), "title": "Step", "depends_on": [str(n - 1)] if n else []} for n in range(60)]
    todo.plan.apply(items=steps)
    first, later = (http.get(f"/projects/WEB/gantt?offset={offset}").text for offset in (0, 50))
    assert (">Today<" in first, ">Today<" in later) == (True, False)
    assert int(re.search(r'<rect class="critical" x="(\d+)"', later)[1]) < 100
