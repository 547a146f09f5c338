import json
import signal
import subprocess
import sys

import pytest


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_follow_prints_a_line_for_each_change_until_interrupted(web, todo, options):
    since = todo.change.list().cursor
    todo.task.create(title="Before")
    command = [sys.executable, "-m", "todo_engine_cli", "change", "follow", "--since", str(since), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline()]
            todo.task.update(id="WEB-1", description="two\nlines")
            lines.append(process.stdout.readline())
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60), process.returncode) == (("", ""), 130)
        finally:
            process.kill()
    if options:
        assert [json.loads(line)["action"] for line in lines] == ["created", "updated"]
    else:
        assert "alice  created  work_item  WEB-1" in lines[0]
        assert lines[1].endswith('"two\\nlines"\n')


def test_follow_is_in_the_help_and_refuses_a_bad_start(web):
    assert "\n  follow " in web.ok("change").out
    assert "--since" in web.ok("change follow --help").out
    assert "since" in web.refused("change follow --since soon")
