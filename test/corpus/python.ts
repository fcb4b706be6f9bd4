// A small time-tracking library: the base of the Python changes.
const files: Record<string, string> = {
  'pyproject.toml': `[project]
name = "timesheet"
version = "0.4.0"
requires-python = ">=3.9"

[tool.pytest.ini_options]
testpaths = ["tests"]
addopts = "--strict-markers"
markers = [
    "golden: compares output with a stored file",
]
`,
  '.gitignore': '__pycache__/\n.pytest_cache/\n',
  'README.md': `# timesheet

Turns logged time into pay and reports. Time is in minutes and money in cents.

## Development

Run \`python3 scripts/lint.py && python3 -m pytest\` before you push.
`,
  '.github/workflows/ci.yml': `name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pip install pytest
      - run: python3 scripts/lint.py
      - run: python3 -m pytest
`,
  '.pre-commit-config.yaml': `repos:
  - repo: local
    hooks:
      - id: lint
        name: lint
        entry: python3 scripts/lint.py
        language: system
        pass_filenames: false
`,
  '.flake8': '[flake8]\nmax-line-length = 100\nignore =\n',
  'scripts/lint.py': String.raw`import configparser
import re
import sys
from pathlib import Path

config = configparser.ConfigParser()
config.read(".flake8")
options = config["flake8"]
RULES = {
    "E501": r"^.{%d}" % (options.getint("max-line-length") + 1),
    "E722": r"\bexcept:",
    "T201": r"\bprint\(",
}

problems = 0
for path in sorted(Path("timesheet").rglob("*.py")):
    for number, line in enumerate(path.read_text().splitlines(), 1):
        for code, pattern in RULES.items():
            if code in options["ignore"] or f"# noqa: {code}" in line:
                continue
            if re.search(pattern, line):
                print(f"{path}:{number} {code}")
                problems += 1

sys.exit(1 if problems else 0)
`,
  'timesheet/__init__.py': '"""Logged time, pay and reports."""\n',
  'timesheet/duration.py': String.raw`import re

PATTERN = re.compile(r"(?:(\d+)h)?(?:(\d+)m)?")


def parse_duration(text):
    match = PATTERN.fullmatch(text)
    if not text or not match:
        raise ValueError(f"not a duration: {text!r}")
    return int(match[1] or 0) * 60 + int(match[2] or 0)


def format_duration(minutes):
    hours, rest = divmod(minutes, 60)
    return f"{hours}:{rest:02d}"
`,
  'timesheet/pay.py': `WEEK = 40 * 60


def overtime(minutes):
    return max(0, minutes - WEEK)


def weekly_pay(minutes, rate):
    extra = overtime(minutes)
    return round((minutes - extra + extra * 1.5) * rate / 60)
`,
  'timesheet/entries.py': `from collections import namedtuple

Entry = namedtuple("Entry", "project minutes billable", defaults=[True])


def by_project(entries):
    totals = {}
    for entry in entries:
        totals[entry.project] = totals.get(entry.project, 0) + entry.minutes
    return totals


def billable_minutes(entries):
    return sum(entry.minutes for entry in entries if entry.billable)
`,
  'timesheet/report.py': String.raw`from timesheet.duration import format_duration
from timesheet.entries import by_project


def render(entries):
    rows = sorted(by_project(entries).items())
    return "".join(f"{name} {format_duration(minutes)}\n" for name, minutes in rows)


def show(entries):
    print(render(entries), end="")  # noqa: T201
`,
  'tests/__init__.py': '',
  'tests/conftest.py': `import pytest

from timesheet.entries import Entry


@pytest.fixture
def week():
    return [Entry("website", 90), Entry("admin", 30, False), Entry("website", 45)]
`,
  'tests/helpers.py': `from pathlib import Path

DATA = Path(__file__).parent / "data"


def assert_golden(text, name):
    path = DATA / name
    assert text == path.read_text()
`,
  'tests/data/report.txt': 'admin 0:30\nwebsite 2:15\n',
  'tests/test_duration.py': `import pytest

from timesheet.duration import format_duration, parse_duration


def test_parses_hours():
    assert parse_duration("2h") == 120


def test_parses_minutes():
    assert parse_duration("45m") == 45


def test_parses_both():
    assert parse_duration("1h30m") == 90


def test_rejects_empty_text():
    with pytest.raises(ValueError):
        parse_duration("")


@pytest.mark.parametrize(
    "minutes, text",
    [
        (0, "0:00"),
        (65, "1:05"),
        (1500, "25:00"),
    ],
)
def test_formats(minutes, text):
    assert format_duration(minutes) == text
`,
  'tests/test_pay.py': `from timesheet.pay import overtime, weekly_pay


def test_no_overtime_in_a_short_week():
    assert overtime(1800) == 0


def test_overtime_past_forty_hours():
    assert overtime(2520) == 120


def test_plain_pay():
    assert weekly_pay(600, 2000) == 20000


def test_overtime_pays_half_again():
    assert weekly_pay(2520, 2000) == 86000
`,
  'tests/test_entries.py': `from timesheet.entries import billable_minutes, by_project


def test_groups_by_project(week):
    assert by_project(week) == {"website": 135, "admin": 30}


def test_counts_billable_time(week):
    assert billable_minutes(week) == 135


def test_no_entries():
    assert not by_project([])
`,
  'tests/test_report.py': `import pytest

from tests.helpers import assert_golden
from timesheet.report import render


@pytest.mark.golden
def test_weekly_report(week):
    assert_golden(render(week), "report.txt")


def test_empty_report():
    assert render([]) == ""
`,
};

export const project = { files, check: '/usr/bin/python3 scripts/lint.py && /usr/bin/python3 -m pytest' };
