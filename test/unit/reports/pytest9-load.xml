<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.130" timestamp="2027-01-04T13:49:52.542289+00:00" hostname="host"><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module 'tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    import nope
E   ModuleNotFoundError: No module named 'nope'</error></testcase></testsuite></testsuites>