"""The runner must tell verdicts apart, and fail whenever one is not the expected one."""

import argparse
import contextlib
import io
import tempfile
import unittest
from functools import partial
from pathlib import Path

from . import cli, piglit
from .campaign import Campaign
from .expectations import Entry, Expectations
from .model import Test, Verdict

PASSES = """echo 'PIGLIT: {"result": "pass"}'"""
SKIPS_A_PART = """echo 'PIGLIT: {"subtest": {"a": "skip"}}'; """ + PASSES


def script(text: str, seconds: float = 60) -> Test:
    return Test("suite/test", seconds, partial(piglit.run, ["sh", "-c", text]))


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.output = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def verdict(self, test: Test, resume: bool = False) -> Verdict:
        [result] = Campaign(self.output, 1, None).run([test], ["default"], resume)
        return result.verdict

    def exit_code(self, test: Test, *entries: Entry) -> int:
        options = argparse.Namespace(
            output=self.output, jobs=1, timeout=None, tier=None, resume=False
        )
        with contextlib.redirect_stdout(io.StringIO()):
            return cli.run(options, [test], Expectations(list(entries)))

    def test_verdicts_are_kept_apart(self) -> None:
        self.assertEqual(self.verdict(script(PASSES)), Verdict.PASS)
        self.assertEqual(self.verdict(script(SKIPS_A_PART)), Verdict.SKIP)
        self.assertEqual(self.verdict(script("true")), Verdict.FAIL)
        self.assertEqual(self.verdict(script(f"{PASSES}; kill -SEGV $$")), Verdict.CRASH)
        self.assertEqual(self.verdict(script("sleep 60", seconds=0.01)), Verdict.TIMEOUT)

    def test_only_a_resumed_run_keeps_results(self) -> None:
        self.verdict(script("false"))
        self.assertEqual(self.verdict(script(PASSES), resume=True), Verdict.FAIL)
        self.assertEqual(self.verdict(script(PASSES)), Verdict.PASS)

    def test_the_list_must_stay_true(self) -> None:
        listed = Entry(["suite/t*"], Verdict.FAIL, "a reason")
        self.assertEqual(self.exit_code(script("false"), listed), 0)
        self.assertEqual(self.exit_code(script(PASSES), listed), 1)
        self.assertEqual(self.exit_code(script(SKIPS_A_PART)), 1)
        gone = Entry(["suite/gone", "other/test"], Verdict.SKIP, "a reason")
        self.assertEqual(Expectations([listed, gone]).stale([script("")]), ["suite/gone"])
