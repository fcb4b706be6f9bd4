<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="9" failures="3" errors="0" time="0.373964091">
    <testsuite name="a.test.js" timestamp="2027-01-04T13:50:01.837Z" hostname="host" tests="7" failures="2" errors="0" skipped="2" time="0.36856773">
        <testcase classname="a.test.js" name="top" time="0.003651304">
            <system-out>
ok 7 - noise
not ok 8 - noise
--- FAIL: TestNoise (0.00s)
test noise ... FAILED
5 passed
✔ noise

            </system-out>
        </testcase>
        <testcase classname="a.test.js" name="cart &gt; adds" time="0.354534883">
        </testcase>
        <testcase classname="a.test.js" name="cart &gt; tax &gt; rounds" time="0.004857592">
            <failure message="no" type="Error">
Error: no
 ❯ a.test.js:2:114
            </failure>
        </testcase>
        <testcase classname="a.test.js" name="cart &gt; tax &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="a.test.js" name="cart &gt; tax &gt; some day" time="0">
            <skipped/>
        </testcase>
        <testcase classname="a.test.js" name="cart &gt; after" time="0.000300874">
        </testcase>
        <testcase classname="a.test.js" name="fails" time="0.000504925">
            <failure message="no" type="Error">
Error: no
 ❯ a.test.js:3:23
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="b.test.js" timestamp="2027-01-04T13:50:01.852Z" hostname="host" tests="1" failures="0" errors="0" skipped="0" time="0.005396361">
        <testcase classname="b.test.js" name="other" time="0.003777691">
        </testcase>
    </testsuite>
    <testsuite name="broken.test.js" timestamp="2027-01-04T13:50:01.852Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="broken.test.js" name="broken.test.js" time="0">
            <failure message="Cannot find module &apos;./nope&apos;
Require stack:
- broken.test.js" type="Error">
Error: Cannot find module &apos;./nope&apos;
Require stack:
- broken.test.js
 ❯ broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;broken.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
