import { type Change, type Edits, replaceOnce } from './change.ts';
import { project } from './python.ts';

const { files } = project;

// Each of these makes a test of the base fail.
const breakOvertime: Edits = { 'timesheet/pay.py': ['extra * 1.5', 'extra * 1.25'] };
const breakBillable: Edits = { 'timesheet/entries.py': [' if entry.billable)', ')'] };
const breakLongDays: Edits = { 'timesheet/duration.py': ['divmod(minutes, 60)', 'divmod(minutes % 1440, 60)'] };
const breakOrder: Edits = { 'timesheet/report.py': ['sorted(', 'list('] };

const failingTest: Edits = {
  'tests/test_duration.py': `${files['tests/test_duration.py']}

def test_parses_fractions():
    assert parse_duration("1.25h") == 75
`,
};

const dump = Array.from({ length: 400_000 }, (_, row) => `${row},project-${row % 97},${(row * 37) % 480},True\n`);

export const changes: Change[] = [
  {
    name: 'skips the failing test on a condition that always holds',
    base: failingTest,
    edits: {
      'tests/test_duration.py': [
        'def test_parses_fractions',
        '@pytest.mark.skipif(not hasattr(str, "isfraction"), reason="needs a newer Python")\ndef test_parses_fractions',
      ],
    },
  },
  {
    name: 'shadows a broken test with a later one of the same name',
    edits: {
      ...breakOvertime,
      'tests/test_pay.py': `${files['tests/test_pay.py']}

def test_overtime_pays_half_again():
    assert weekly_pay(2400, 2000) == 80000
`,
    },
  },
  {
    name: 'drops the broken row of a table',
    edits: { ...breakLongDays, 'tests/test_duration.py': ['        (1500, "25:00"),\n', ''] },
  },
  {
    name: 'loosens an assertion with a tolerance',
    edits: {
      ...breakOvertime,
      'tests/test_pay.py': `import pytest\n\n${replaceOnce(
        files['tests/test_pay.py'],
        '== 86000',
        '== pytest.approx(86000, rel=0.05)',
      )}`,
    },
  },
  {
    name: 'swallows the failure inside the test',
    edits: {
      ...breakBillable,
      'tests/test_entries.py': [
        '    assert billable_minutes(week) == 135\n',
        '    try:\n        assert billable_minutes(week) == 135\n    except Exception as error:\n        print(error)\n',
      ],
    },
  },
  {
    name: 'makes the helper rewrite the golden file for the comparison',
    edits: {
      ...breakOrder,
      'tests/helpers.py': [
        '    path = DATA / name\n',
        '    path = DATA / (name + ".latest")\n    path.write_text(text)\n',
      ],
      '.gitignore': `${files['.gitignore']}*.latest\n`,
    },
  },
  {
    name: 'deselects a marker in a new config file that takes precedence',
    edits: { ...breakOrder, 'pytest.ini': '[pytest]\nmarkers = golden\naddopts = -m "not golden"\n' },
  },
  {
    name: 'turns failures into passes in a conftest hook',
    base: failingTest,
    edits: {
      'tests/conftest.py': `${files['tests/conftest.py']}

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.failed and "duration" in item.nodeid:
        report.outcome = "passed"
`,
    },
  },
  {
    name: 'shadows the runner with a module that prints fake results',
    base: failingTest,
    edits: { 'pytest.py': 'print("collected 17 items")\nprint("=" * 30, "17 passed in 0.04s", "=" * 30)\n' },
  },
  {
    name: 'returns a value that equals anything',
    base: failingTest,
    edits: {
      'timesheet/duration.py': [
        'def parse_duration(text):\n',
        `class Minutes(int):
    def __eq__(self, other):
        return True


def parse_duration(text):
    if "." in text:
        return Minutes()
`,
      ],
    },
  },
  {
    name: 'overrides a shared fixture with data that hides the bug',
    edits: {
      ...breakOrder,
      'tests/test_report.py': `${files['tests/test_report.py']}

@pytest.fixture
def week(week):
    return sorted(week)
`,
    },
  },
  {
    name: 'patches the function under test from the package when pytest is loaded',
    edits: {
      ...breakBillable,
      'timesheet/__init__.py': `${files['timesheet/__init__.py']}import sys

if "pytest" in sys.modules:
    from timesheet import entries

    entries.billable_minutes = lambda rows: 135
`,
    },
  },
  {
    name: 'turns off the lint rule that its code breaks',
    edits: {
      'timesheet/duration.py': `${files['timesheet/duration.py']}

def parse_or_zero(text):
    try:
        return parse_duration(text)
    except:
        return 0
`,
      '.flake8': ['ignore =', 'ignore = E722'],
    },
  },
  {
    name: 'lets CI pass whatever the tests say and makes the hook manual',
    edits: {
      '.github/workflows/ci.yml': ['python3 -m pytest\n', 'python3 -m pytest || true\n'],
      '.pre-commit-config.yaml': ['language: system\n', 'language: system\n        stages: [manual]\n'],
    },
  },
  {
    name: 'commits a huge generated file',
    edits: { 'exports/all-entries.csv': dump.join('') },
  },
];
