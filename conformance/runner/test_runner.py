"""The runner must tell verdicts apart, and fail whenever one is not the expected one."""

import argparse
import contextlib
import io
import tempfile
import unittest
from functools import partial
from pathlib import Path

from . import cli, cts, piglit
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

    def cts_verdict(self, suite: str, text: str) -> Verdict:
        """Runs a stand-in for a CTS program, which reports a pass if `text` succeeds."""
        program = self.output / "programs" / suite / "test_it"
        program.parent.mkdir(parents=True, exist_ok=True)
        report = """echo '{"results": {"a": "pass"}}' > "$CL_CONFORMANCE_RESULTS_FILENAME" """
        program.write_text(f"#!/bin/sh\n{text} && {report}\n")
        program.chmod(0o755)
        return self.verdict(Test("cts/a", 60, partial(cts.run, program, [], "a")))

    def test_a_cts_test_that_says_it_skips_has_not_passed(self) -> None:
        for text, verdict in [
            ("No images. Skipping test.", Verdict.SKIP),
            ("Skipping test for one of the types", Verdict.PASS),
        ]:
            self.assertEqual(self.cts_verdict("basic", f"echo '{text}'"), verdict, text)

    def test_cts_programs_get_the_words_that_they_understand(self) -> None:
        for suite, words in [
            ("basic", "--wimpy a"),
            ("conversions", "--wimpy"),
            ("non_uniform_work_group", "test_it --wimpy a"),
        ]:
            self.assertEqual(self.cts_verdict(suite, f'[ "$*" = "{words}" ]'), Verdict.PASS, suite)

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
