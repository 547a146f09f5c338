import json
from pathlib import Path

from tests.cli.conftest import PLAN


def test_a_plan_comes_from_a_file_standard_input_or_the_line(cli, repo):
    Path("plan.json").write_text(json.dumps({"name": "search", "items": PLAN}), encoding="utf-8-sig")
    assert cli.json("plan apply plan.json")["ids"] == {"index": "WEB-1", "box": "WEB-2"}
    assert cli.json("plan apply - --name search", json.dumps(PLAN).encode())["unchanged"] == 2
    assert cli.json(f"plan apply --items '{json.dumps(PLAN)}' --name search")["unchanged"] == 2
    assert cli.json("plan apply plan.json --name other")["created"] == 2
    assert "cannot be read" in cli.refused("plan apply missing.json")
    assert "not JSON" in cli.refused("plan apply -", b"- one\n")


def test_a_schedule_has_a_line_for_each_item_and_each_wave(cli, repo):
    cli.ok("plan apply -", json.dumps(PLAN).encode())
    lines = [
        " ".join(line.split()) for line in cli.ok("plan schedule --start-date 2030-01-07").out.splitlines()
    ]
    assert "WEB-2 Search box (8) 0 yes 2030-01-07 2030-01-08" in lines
    assert {"critical_path WEB-1 -> WEB-2", "1 WEB-1", "2 WEB-2"} <= set(lines)


def test_update_many_takes_its_ids_by_position(cli, repo):
    cli.ok("plan apply -", json.dumps(PLAN).encode())
    assert cli.json("work-item update-many WEB-1 --priority low WEB-2")["total"] == 2
