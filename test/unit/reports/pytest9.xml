<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="2" tests="7" time="0.052" timestamp="2027-01-04T13:49:55.321814+00:00" hostname="host"><testcase classname="tests.test_a" name="test_top" time="0.001" /><testcase classname="tests.test_a.TestCart" name="test_adds[a - b]" time="0.001"><failure message="AssertionError: assert 'a - b' == 'c::d'&#10;  &#10;  - c::d&#10;  + a - b">tests/test_a.py:6: in test_adds
    print('FAILED noise.py::test_noise\n5 passed'); assert n=='c::d'
                                                    ^^^^^^^^^^^^^^^^
E   AssertionError: assert 'a - b' == 'c::d'
E     
E     - c::d
E     + a - b</failure></testcase><testcase classname="tests.test_a.TestCart" name="test_adds[c::d]" time="0.001" /><testcase classname="tests.test_a" name="test_later" time="0.000"><skipped type="pytest.skip" message="not here">tests/test_a.py:7: not here</skipped></testcase><testcase classname="tests.test_a" name="test_known" time="0.000"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_a" name="test_lucky" time="0.000" /><testcase classname="tests.test_a" name="test_db" time="0.000"><error message="failed on setup with &quot;ValueError: no&quot;">tests/test_a.py:14: in db
    def db(): raise ValueError('no')
              ^^^^^^^^^^^^^^^^^^^^^^
E   ValueError: no</error></testcase></testsuite></testsuites>