def test_a_cookie_writes_only_with_its_own_csrf_token(http, http_as, todo):
    def statuses(**headers):
        return (
            http.post("/projects", data={"key": "API"}, headers=headers).status_code,
            http.post("/api/v1/projects/WEB/tasks", json={"title": "x"}, headers=headers).status_code,
        )

    own = http.headers.pop("x-csrf-token")
    assert statuses() == (403, 403)
    assert statuses(**{"x-csrf-token": http_as("bob").headers["x-csrf-token"]}) == (403, 403)
    assert statuses(**{"x-csrf-token": own, "origin": "https://other.example"}) == (403, 403)
    assert http.get("/").status_code == 200
    assert statuses(**{"x-csrf-token": own}) == (303, 201)
    assert http.get("/api/v1/projects/WEB/tasks").json()["total"] == 1
    assert http.post("/mcp", json={}).status_code == 401
