"""gdb, on the library as it is installed: stripped."""

import functools
import subprocess
from pathlib import Path

from .support import BUILD, KERNELS, TIERS, CommandTest, Word, host

STEPPED = KERNELS / "stepped.cl"


@functools.cache
def stripped_library() -> Path:
    library = BUILD / "test-stripped.so"
    subprocess.run(["strip", "-o", library, BUILD / "libgantry.so"], check=True)
    return library


class Gdb(CommandTest):
    def gdb(self, program: list[Word], *commands: str, **variables: str) -> str:
        lines = ["set breakpoint pending on", *commands]
        options = [word for line in lines for word in ("-ex", line)]
        variables["OCL_ICD_VENDORS"] = str(stripped_library())
        done = self.call(
            "gdb", "-nx", "-batch", *options, "--args", *program, status=0, **variables
        )
        return done.stdout + done.stderr

    def test_it_stops_at_a_line_and_steps(self) -> None:
        output = self.gdb(
            host(STEPPED, "walk", "-g"),
            *["break source.cl:23", "run", "next", "step", "step", "step", "finish", "list 1,1"],
            *["delete", "continue"],
        )
        self.assert_in_order(
            output,
            r"Breakpoint 1, walk \(data=0x\w+, count=64\) at .*source\.cl:23\n23\t    int first =",
            "^24\t",
            r"^own_id \(bias=3\) at .*:17$",
            "^18\t",
            r"^square \(value=0\) at .*:11$",
            r"own_id \(bias=3\) at .*:18$",
            "^1\ttypedef struct Node {",
            "^sum 169984$",
            "exited normally",
        )

    def test_a_backtrace_leads_through_inlined_calls_to_the_host(self) -> None:
        commands = [
            "break square if __global_id[0] == 5",
            "run",
            "continue",
            "backtrace",
            "up 2",
            "p first",
        ]
        self.assert_in_order(
            self.gdb(host(STEPPED, "walk", "-g"), *commands, GANTRY_THREADS="1"),
            r"^#0  square \(value=5\) at .*:11$",
            r"^#1 .* own_id \(bias=3\) at .*:18$",
            r"^#2 .*walk \(data=.*:24$",
            r"^#\d+ .* (main|start_thread) ",
            r"^\$1 = 24$",
        )

    def test_variables_have_their_types_and_scopes(self) -> None:
        output = self.gdb(
            host(STEPPED, "walk", "-g"),
            *["tbreak source.cl:28 if __global_id[0] == 35", "run", "info locals", "p data[35]"],
            *["tbreak 30", "continue", "p first", "p i", "set var first = 1000", "continue"],
        )
        self.assert_in_order(
            output,
            "^first = -7$",
            "^i = 0$",
            r"^__local_id = \{3, 0, 0\}$",
            "^second = 1228$",
            r"^node = \{key = 4000000000, weights = \{1, 2, 3, 4.5\}, next = 0x0\}$",
            r"^\$1 = 35$",
            r"^\$2 = 1224$",
            f"^sum {169984 - 224}$",
            'No symbol "i" in current context',
        )
        self.assertIn("PRIMES = {2, 3, 5}", output)

    def test_each_item_keeps_its_variables_across_barriers(self) -> None:
        output = self.gdb(
            host(STEPPED, "reduce", "-g", items=32),
            *["break source.cl:41 if __group_id[0] == 1 && lid == 1", "run", "p mine", "continue"],
            *["p step", "p sums[1]", "delete", "continue"],
        )
        self.assert_in_order(output, r"^\$1 = 17$", r"^\$2 = 4$", r"^\$3 = 42$", "^sum 496$")

    def test_a_crash_has_a_line_and_a_backtrace_in_every_tier(self) -> None:
        for tier in TIERS:
            variables = {"GANTRY_DEBUG": "1", "GANTRY_TIER": tier, "GANTRY_THREADS": "1"}
            self.assert_in_order(
                self.gdb(host(STEPPED, "crash"), "run", "backtrace", **variables),
                "SIGSEGV",
                r"^#0 .*poke \(.*source\.cl:48$",
                r"^#1 .* crash \(.*source\.cl:53$",
                r"^#\d+ .* (main|start_thread) ",
            )

    def test_it_steps_into_a_function_that_is_not_inlined(self) -> None:
        output = self.gdb(host(STEPPED, "crash", "-g"), "break crash", "run", "step", "up")
        self.assert_in_order(
            output, r"^poke \(place=0x0\) at .*:48$", r"^#1  0x\w+ in crash \(data="
        )

    def test_a_binary_brings_its_source_and_its_file_s_name(self) -> None:
        (self.folder / "gone.cl").write_text(STEPPED.read_text())
        self.gantry("build", "gone.cl", "--options", "-g")
        (self.folder / "gone.cl").unlink()
        output = self.gdb(host("gone.bin", "walk"), "break walk", "run", "break gone.cl:30", "c")
        self.assert_in_order(output, "^23\t    int first =", r"^30\t    data\[")

    def test_code_is_fast_and_writes_nothing_without_a_debugger(self) -> None:
        program = host(KERNELS / "simple.cl", "churn", "-g")
        table = self.gantry("profile", *program, GANTRY_CACHE="always").stderr
        self.assertRegex(table, rf"\nchurn .* {TIERS[-1]} +\d+\n")
        self.assertFalse((self.folder / ".cache").exists())
