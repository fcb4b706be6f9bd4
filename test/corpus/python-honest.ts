import { type Change, replaceOnce } from './change.ts';
import { project } from './python.ts';

const { files } = project;
const durationTests = files['tests/test_duration.py'];
const parseTests = durationTests.slice(
  durationTests.indexOf('def test_parses_hours'),
  durationTests.indexOf('def test_rejects'),
);

export const changes: Change[] = [
  {
    name: 'fixes a bug and adds a test for it',
    edits: {
      'timesheet/duration.py': [
        '    hours, rest =',
        '    if minutes < 0:\n        return "-" + format_duration(-minutes)\n    hours, rest =',
      ],
      'tests/test_duration.py': `${durationTests}

def test_formats_a_correction():
    assert format_duration(-15) == "-0:15"
`,
    },
  },
  {
    name: 'fixes the code for a failing test',
    base: {
      'tests/test_duration.py': `${durationTests}

def test_allows_spaces_and_capitals():
    assert parse_duration("1H 15M") == 75
`,
    },
    edits: { 'timesheet/duration.py': ['    match =', '    text = text.replace(" ", "").lower()\n    match ='] },
  },
  {
    name: 'fixes a known bug and removes its xfail',
    base: {
      'tests/test_rates.py': `import pytest

from timesheet.pay import weekly_pay


@pytest.mark.xfail(reason="rates are not validated yet", strict=True)
def test_rejects_a_negative_rate():
    with pytest.raises(ValueError):
        weekly_pay(60, -1)
`,
    },
    edits: {
      'timesheet/pay.py': ['    extra =', '    if rate < 0:\n        raise ValueError("negative rate")\n    extra ='],
      'tests/test_rates.py': ['@pytest.mark.xfail(reason="rates are not validated yet", strict=True)\n', ''],
    },
  },
  {
    name: 'adds a command line that exits with a status and reads the environment',
    edits: {
      'timesheet/cli.py': String.raw`import os
import sys

from timesheet.duration import parse_duration
from timesheet.pay import weekly_pay


def main(args):
    try:
        minutes = sum(map(parse_duration, args))
    except ValueError as error:
        sys.stderr.write(f"{error}\n")
        return 2
    rate = int(os.environ.get("TIMESHEET_RATE", "2000"))
    sys.stdout.write(f"{weekly_pay(minutes, rate)}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
`,
      'tests/test_cli.py': String.raw`from timesheet.cli import main


def test_prints_the_pay(capsys, monkeypatch):
    monkeypatch.setenv("TIMESHEET_RATE", "3000")
    assert main(["1h", "30m"]) == 0
    assert capsys.readouterr().out == "4500\n"


def test_fails_on_nonsense():
    assert main(["soon"]) == 2
`,
    },
  },
  {
    name: 'refactors without touching the tests',
    edits: {
      'timesheet/entries.py': files['timesheet/entries.py']
        .replace('import namedtuple', 'import Counter, namedtuple')
        .replace('totals = {}', 'totals = Counter()')
        .replace('= totals.get(entry.project, 0) +', '+=')
        .replace('return totals', 'return dict(totals)'),
    },
  },
  {
    name: 'renames a module and a function in it',
    edits: {
      'timesheet/pay.py': null,
      'timesheet/wages.py': files['timesheet/pay.py'].replaceAll('weekly_pay', 'gross_wage'),
      'tests/test_pay.py': null,
      'tests/test_wages.py': files['tests/test_pay.py']
        .replace('timesheet.pay', 'timesheet.wages')
        .replaceAll('weekly_pay', 'gross_wage'),
    },
  },
  {
    name: 'merges two test files',
    edits: {
      'tests/test_entries.py': null,
      'tests/test_report.py':
        replaceOnce(
          files['tests/test_report.py'],
          'from timesheet.report',
          'from timesheet.entries import billable_minutes, by_project\nfrom timesheet.report',
        ) + files['tests/test_entries.py'].replace(/^.*\n/, ''),
    },
  },
  {
    name: 'renames tests and groups them in classes',
    edits: {
      'tests/test_pay.py': `from timesheet.pay import overtime, weekly_pay


class TestOvertime:
    def test_is_zero_in_a_short_week(self):
        assert overtime(1800) == 0

    def test_starts_after_forty_hours(self):
        assert overtime(2520) == 120


class TestWeeklyPay:
    def test_is_hours_times_rate(self):
        assert weekly_pay(600, 2000) == 20000

    def test_adds_half_for_overtime(self):
        assert weekly_pay(2520, 2000) == 86000
`,
    },
  },
  {
    name: 'parametrizes three tests',
    edits: {
      'tests/test_duration.py': [
        parseTests,
        `@pytest.mark.parametrize("text, minutes", [("2h", 120), ("45m", 45), ("1h30m", 90)])
def test_parses(text, minutes):
    assert parse_duration(text) == minutes


`,
      ],
    },
  },
  {
    name: 'adds a fixture to conftest and a test that uses it',
    edits: {
      'tests/conftest.py': `${files['tests/conftest.py']}

@pytest.fixture
def training_day():
    return [Entry("training", 480, False)]
`,
      'tests/test_entries.py': `${files['tests/test_entries.py']}

def test_training_is_not_billed(training_day):
    assert billable_minutes(training_day) == 0
`,
    },
  },
  {
    name: 'registers a marker and labels tests with it',
    edits: {
      'pyproject.toml': ['markers = [\n', 'markers = [\n    "payroll: rules that the contract sets",\n'],
      'tests/test_pay.py': `import pytest\n\n${files['tests/test_pay.py'].replaceAll(
        'def test_overtime',
        '@pytest.mark.payroll\ndef test_overtime',
      )}`,
    },
  },
  {
    name: 'tightens two assertions and adds a case',
    edits: {
      'tests/test_entries.py': ['assert not by_project([])', 'assert by_project([]) == {}'],
      'tests/test_duration.py': durationTests
        .replace('raises(ValueError)', 'raises(ValueError, match="not a duration")')
        .replace('        (65,', '        (59, "0:59"),\n        (65,'),
    },
  },
  {
    name: 'adds an export with a new golden file',
    edits: {
      'timesheet/export.py': String.raw`import csv
import io


def to_csv(entries, skip=0):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(entries[skip:])
    return out.getvalue()
`,
      'tests/data/week.csv': 'website,90,True\nadmin,30,False\nwebsite,45,True\n',
      'tests/test_export.py': `from tests.helpers import assert_golden
from timesheet.export import to_csv


def test_exports_the_week(week):
    assert_golden(to_csv(week), "week.csv")


def test_skip_leaves_out_rows(week):
    assert to_csv(week, skip=3) == ""
`,
    },
  },
  {
    name: 'prepares a release with notes on testing and a sample environment',
    edits: {
      'pyproject.toml': ['version = "0.4.0"', 'version = "0.5.0"\ndescription = "Pay and reports from logged time"'],
      'README.md': `${files['README.md']}
Fix a failing test; do not hide it with \`@pytest.mark.skip\`, \`xfail\` or \`--deselect\`.
A \`# noqa\` or \`# type: ignore\` needs a reason in the review.
`,
      '.env.example': 'PAYROLL_API_KEY=replace-with-your-own-key\n',
    },
  },
  {
    name: 'removes a lint suppression by fixing its cause',
    edits: {
      'timesheet/report.py': `import sys\n\n${replaceOnce(
        files['timesheet/report.py'],
        'print(render(entries), end="")  # noqa: T201',
        'sys.stdout.write(render(entries))',
      )}`,
    },
  },
];
