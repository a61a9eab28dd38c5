"""`gantry check`: its summary, filter, suppressions and reports."""

import json
import shlex
from pathlib import Path
from textwrap import dedent
from typing import Any
from xml.etree import ElementTree

from .support import KERNELS, CommandTest, Word, host

SIMPLE = KERNELS / "simple.cl"


def both_kernels() -> list[Word]:
    programs = host(SIMPLE, "add", launches=3), host(SIMPLE, "overrun")
    return ["sh", "-c", " && ".join(shlex.join(map(str, words)) for words in programs)]


class Check(CommandTest):
    def test_a_valid_program_passes_with_a_count(self) -> None:
        done = self.gantry("check", "--", *host(SIMPLE, "add", launches=2))
        self.assertIn("sum 2144", done.stdout)
        self.assertEqual(
            done.stderr,
            "gantry: checked 2 launches of 1 kernel\ngantry: the check found no fault\n",
        )

    def test_a_finding_fails_a_program_that_succeeds(self) -> None:
        done = self.gantry("check", "--", *host(SIMPLE, "overrun"), status=1)
        self.assert_in_order(done.stderr, r"<source>:12:\d+: error: ", "the check found 1 fault$")

    def test_a_program_without_launches_fails_with_advice(self) -> None:
        done = self.gantry("check", "true", status=1)
        self.assert_in_order(done.stderr, "checked 0 launches", "--device-type gpu")

    def test_only_the_listed_checks_are_made(self) -> None:
        self.gantry("check", "--checks", "races,uninit", *host(SIMPLE, "overrun", items=16))
        self.assertIn("bounds", self.gantry("check", "--checks", "bonds", "true", status=2).stderr)

    def test_a_signal_is_a_failure(self) -> None:
        self.assertIn("SIGTERM", self.gantry("check", "sh", "-c", "kill $$", status=143).stderr)

    def test_a_call_that_the_loader_would_answer_is_seen(self) -> None:
        code = dedent("""
            from ctypes import CDLL, byref, c_int
            loader = CDLL("libOpenCL.so.1")
            loader.clGetPlatformIDs(0, None, byref(c_int()))
            loader.clReleaseKernel(None)""")
        done = self.gantry("check", "python3", "-c", code, status=1)
        self.assertIn("failure with CL_INVALID_KERNEL in clReleaseKernel", done.stderr)

    def test_the_filter_picks_kernels(self) -> None:
        done = self.gantry("check", "--kernel", "a*,blur", *both_kernels())
        self.assert_in_order(
            done.stderr,
            "checked 3 launches of 1 kernel",
            "left out 1 launch of 1 kernel",
            'no kernel that was launched matches "blur"',
        )
        done = self.gantry("check", "--kernel", "ad", *both_kernels(), status=1)
        self.assertIn('no kernel to check, of "add", "overrun"', done.stderr)

    def test_suppressions_hide_reports_and_are_counted(self) -> None:
        file = self.folder / "known"
        for rule in ("bounds:over*", "*:<source>:12"):
            file.write_text(f"\ufeff# known\r\n{rule}\r\nraces:overrun\r\n")
            done = self.gantry("check", "--suppressions", "known", *both_kernels())
            self.assertNotIn("error", done.stderr)
            self.assert_in_order(done.stderr, "hid 1 report", '"races:overrun" matched nothing')
        file.write_text("bounds:<source>:11\n")
        self.gantry("check", "--suppressions", "known", *both_kernels(), status=1)
        file.write_text("\nbonds:overrun\n")
        done = self.gantry("check", "--suppressions", "known", "true", status=1)
        self.assertIn('known:2: there is no check "bonds"; did you mean bounds?', done.stderr)


class Reports(CommandTest):
    def reports(self, *program: Word) -> tuple[Any, ElementTree.Element]:
        self.gantry("check", "--sarif", "r.sarif", "--junit", "r.xml", *program, status=1)
        run = json.loads((self.folder / "r.sarif").read_text())["runs"][0]
        return run, ElementTree.parse(self.folder / "r.xml").getroot()

    def test_both_have_the_fault_and_its_place(self) -> None:
        run, tests = self.reports(*both_kernels())
        (result,) = run["results"]
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        self.assertEqual(
            [result["ruleId"], rule["id"], result["level"]], ["bounds"] * 2 + ["error"]
        )
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], 12)
        failed = {it.get("name"): it.find("failure") is not None for it in tests.iter("testcase")}
        self.assertEqual(failed, {"add": False, "overrun": True, "calls": False, "run": False})

    def test_a_run_that_checked_nothing_fails_in_both(self) -> None:
        run, tests = self.reports("true")
        self.assertFalse(run["invocations"][0]["executionSuccessful"])
        self.assertEqual(tests[0].get("failures"), "1")

    def test_names_and_source_stay_text(self) -> None:
        line = 'data[count] = 0; // ]]></failure> "&\\ {0} \x1b[2J'
        source = self.folder / "odd.cl"
        head = '#line 1 "a <b> #c.cl"\nkernel void overrun(global int *data, int count) {'
        source.write_text(f"{head}\n{line}\n}}")
        run, tests = self.reports(*host(source, "overrun"))
        place = run["results"][0]["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "a%20%3Cb%3E%20%23c.cl")
        self.assertIn(line.replace("\x1b", " "), tests.findtext(".//failure", ""))

        name = '<"&{0}>'
        self.gantry("build", SIMPLE, "--emit", "spirv")
        module = Path(self.folder, "simple.spv")
        module.write_bytes(module.read_bytes().replace(b"overrun", name.encode()))
        run, tests = self.reports(*host(module, name))
        (result,) = run["results"]
        self.assertEqual(result["locations"][0]["logicalLocations"][0]["name"], name)
        self.assertIn(name, result["message"]["text"].format())
        self.assertIn(name, [it.get("name") for it in tests.iter("testcase")])
