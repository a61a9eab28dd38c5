"""`gantry build` and `gantry explain`."""

import os
import re

from .support import KERNELS, TIERS, CommandTest, host

SIMPLE = KERNELS / "simple.cl"
EXPLAINED = KERNELS / "explained.cl"


class Build(CommandTest):
    def test_a_binary_and_spirv_run(self) -> None:
        for form, file in (("binary", "simple.bin"), ("spirv", "simple.spv")):
            self.gantry("build", SIMPLE, "-D", "STEP=2", "--emit", form)
            self.assertIn("sum 2144", self.gantry("run", *host(file, "add")).stdout)
        self.call("spirv-val", "simple.spv")

    def test_headers_are_found_beside_the_file_and_where_it_is_said(self) -> None:
        for name, text in {
            "a b/main.cl": '\ufeff#include "near.h"\r\n#include <far.h>\r\nNEAR FAR GIVEN',
            "a b/near.h": "#define NEAR 1",
            "it's \"/far.h": "#define FAR 2",
        }.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")
        words = ["build", "a b/main.cl", "--emit", "preprocessed", "--options", "-DGIVEN=3"]
        self.assertEqual(self.gantry(*words, "-I", "it's \"").stdout, "1 2 3\n")
        self.assertIn("cannot find the header 'far.h'", self.gantry(*words, status=1).stderr)

    def test_an_error_names_the_file_and_leaves_no_output(self) -> None:
        (self.folder / 'b"ad.cl').write_text("kernel void k()\n{\n    x = 1;\n}\n")
        for form in ("binary", "spirv", "asm"):
            done = self.gantry("build", 'b"ad.cl', "--emit", form, "-o", "out", status=1)
            self.assertIn('b"ad.cl:3:5: error', done.stderr)
            self.assertFalse((self.folder / "out").exists())

    def test_the_source_is_never_overwritten(self) -> None:
        (self.folder / "k.bin").write_text("kernel void k() {}")
        self.assertIn("is the source", self.gantry("build", "k.bin", status=1).stderr)

    def test_each_stage_is_shown(self) -> None:
        def emit(form: str, *more: str) -> str:
            return self.gantry("build", SIMPLE, "-k", "add", "--emit", form, *more).stdout

        self.assert_in_order(emit("ir"), '^function "add"', r"load\.i32x\d+", r"store\.i32x\d+")
        self.assertNotIn("i32x", emit("ir", "--tier", "baseline"))
        self.assert_in_order(emit("clif"), "^; kernel add", "^function", r"load\.i32x4")
        self.assert_in_order(emit("asm"), "^add:", r"simple\.cl:7: data\[get_global_id")
        if os.uname().machine == "x86_64":
            self.assert_in_order(emit("asm", "--tier", "avx2"), r"simple\.cl:7:", "ymm", "  ret$")
            self.assert_in_order(emit("asm", "--tier", "avx512"), r"simple\.cl:7:", "zmm", "  ret$")

    def test_a_wrong_launch_is_refused_with_the_reason(self) -> None:
        for status, reason, words in [
            (1, "no kernel is called ad, only: add, overrun, churn", "-k ad"),
            (1, "no integer argument called data", "--arg data=1"),
            (1, "at most 4096 work-items", "--local 128,128"),
            (1, "more dimensions", "--global 64 --local 8,8"),
            (2, "positive numbers", "--global 0"),
        ]:
            done = self.gantry("build", SIMPLE, "--emit", "ir", *words.split(), status=status)
            self.assertIn(reason, done.stderr)


class Explain(CommandTest):
    def test_each_line_gets_the_remark_that_its_comment_names(self) -> None:
        output = self.gantry("explain", EXPLAINED, "--tier", "avx2").stdout
        remarks: dict[int, str] = {}
        for number, below in re.findall(r"(?m)^ *(\d+) +\S* \|.*((?:\n +: .*)*)", output):
            remarks[int(number)] = remarks.get(int(number), "") + re.sub(r"\n +: +", " ", below)
        lines = enumerate(EXPLAINED.read_text().splitlines(), 1)
        expected = {number: line.split("// => ")[1] for number, line in lines if "// => " in line}
        self.assertGreater(len(expected), 10)
        for number, words in expected.items():
            self.assertIn(words, remarks[number], output)
        self.assert_in_order(output, "^kernel accesses: vectorised", "help: ", "^kernel wide: vec")
        self.assert_in_order(output, "^schedule: lanes=vectors", "^kernel in_turn: not")

    def test_the_lanes_are_those_that_a_launch_gets(self) -> None:
        launch = ["-k", "churn", "--global", "4096", "--local", "16", "--arg", "count=4096"]
        lanes = re.findall(r"vectorised, (\d+) ", self.gantry("explain", SIMPLE, *launch).stdout)
        table = self.gantry("profile", *host(SIMPLE, "churn", items=4096), GANTRY_STYLE="estimated")
        self.assertRegex(table.stderr, rf"\nchurn .* {TIERS[-1]} +{lanes[0]}\n")

    def test_a_launch_of_few_items_has_its_loops_in_the_lanes(self) -> None:
        (self.folder / "k.cl").write_text(
            "kernel void k(global float *y, global const float *x, int n)\n"
            "{\n    for (int i = 0; i < n; i++)\n        y[i] += x[i];\n}\n"
        )
        output = self.gantry("explain", "k.cl", "--global", "1").stdout
        self.assert_in_order(output, r"4 +x\d+ \|", "too few are neighbours", "vectorised loop")

    def test_every_kernel_of_the_benchmark_is_explained(self) -> None:
        for file in sorted(KERNELS.parents[2].glob("bench/kernels/*.cl")):
            self.assertRegex(self.gantry("explain", file).stdout, r"\d+ +x\d+ \|", file)
