import logging

from todo_engine_web.pages import activity

BY_SCRIPT = {"x-requested-with": "fetch"}


def test_a_refusal_says_what_to_do_on_the_page(http, http_as, acme, todo):
    todo.task.create(title="Pay", acceptance_criteria=["Tested"])
    todo.task.create(title="Ship", depends_on=["WEB-1"])
    acme.connect("bob").task.create(title="Held", status="in_progress")
    todo.sprint.create(name="task_next")
    for path, form, hint, offer in (
        ("/items/WEB-1", {"status": "done"}, "Tick the criteria that are met.", "force"),
        ("/items/WEB-2", {"status": "done"}, "Finish those first.", "force"),
        ("/items/WEB-3", {"status": "done"}, "Ask them to hand it over, or take it over.", "take_over"),
        ("/items/WEB-1", {"parent": "WEB-9"}, "An id looks like WEB-42.", None),
        ("/items/WEB-1", {"sprint": "Nine"}, "Choose from: task_next.", None),
        ("/items/WEB-1", {"release": "Nine"}, "", None),
        ("/projects", {"key": "WEB"}, "Choose another key.", None),
        ("/projects/WEB/sprints", {"name": "task_next"}, "Choose another name.", None),
    ):
        refusal = http.post(path, data=form, headers=BY_SCRIPT).json()
        assert (refusal["hint"], refusal.get("override", {}).get("field")) == (hint, offer)
    bob = http_as("bob")
    assert "That needs the admin role" in bob.get("/admin/members").text
    todo.member.revoke(name="bob")
    html = bob.post("/items/WEB-1/comments", data={"body": "My long comment"}).text
    assert ("Your sign-in has ended." in html, "My long comment" in html) == (True, True)


def test_an_unexpected_error_is_logged_under_the_id_that_the_page_shows(http, monkeypatch, caplog):
    monkeypatch.setattr(activity, "_titles", lambda *_: 1 / 0)
    answer = http.get("/live")
    (line,) = (each.getMessage() for each in caplog.records if each.levelno == logging.ERROR)
    assert (answer.status_code, "ZeroDivision" in answer.text) == (500, False)
    assert all(answer.headers["x-correlation-id"] in each for each in (line, answer.text))


def test_a_bad_query_is_never_a_failure_of_the_server(http):
    queries = ("cursor=x", "days=x&offset=x&status=x", "of=id:&q=%00&parent=%ff&text=%22")
    views = ("board", "list", "branch", "gantt", "reports", "sprints")
    for path in (*(f"/projects/WEB/{view}" for view in views), "/", "/live", "/search", "/admin/keys"):
        assert {http.get(f"{path}?{query}").status_code for query in queries} <= {200, 400, 404}, path
