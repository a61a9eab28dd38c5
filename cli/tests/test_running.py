"""`gantry run` and `profile`, and perf."""

import json
import re
import shutil
from pathlib import Path

from .support import BUILD, GANTRY, KERNELS, TIERS, CommandTest, host

SIMPLE = KERNELS / "simple.cl"
# Of 0 to 63, with one added to each.
SUM = "sum 2080"


class Run(CommandTest):
    def test_a_program_finds_gantry_only_through_the_command(self) -> None:
        self.call(*host(SIMPLE, "add"), status=1)
        done = self.gantry("run", "--", *host(SIMPLE, "add"))
        self.assert_in_order(done.stdout, "^Gantry on", SUM)
        self.assertEqual(done.stderr, "")

    def test_arguments_and_the_status_pass_through(self) -> None:
        for verb in ("run", "check", "profile"):
            done = self.gantry(verb, "sh", "-c", 'echo "$0"; exit 7', "--help", status=7)
            self.assertEqual(done.stdout, "--help\n")

    def test_no_other_driver_is_named_to_the_loader(self) -> None:
        self.gantry("run", "printenv", "OCL_ICD_FILENAMES", status=1, OCL_ICD_FILENAMES="other.so")

    def test_a_missing_program_is_named(self) -> None:
        self.assertIn("cannot run ./absent", self.gantry("run", "./absent", status=1).stderr)

    def test_the_library_is_found_under_the_command_s_prefix(self) -> None:
        (self.folder / "bin").mkdir()
        command = shutil.copy(GANTRY, self.folder / "bin")
        for place in ("lib/python3.11/site-packages/pyopencl/.libs", "lib"):
            library = self.folder / place / "libgantry.so"
            library.parent.mkdir(parents=True, exist_ok=True)
            library.symlink_to(BUILD / "libgantry.so")
            done = self.call(command, "run", "sh", "-c", 'cat "$OCL_ICD_VENDORS"/*')
            self.assertEqual(done.stdout, f"{library}\n")

    def test_a_misspelt_variable_gets_a_message(self) -> None:
        done = self.gantry("run", *host(SIMPLE, "add"), GANTRY_TEIR="avx2", GANTRY_CACHE="of")
        self.assertIn("ignoring GANTRY_TEIR: did you mean GANTRY_TIER?", done.stderr)
        self.assertIn('GANTRY_CACHE="of": expected one of off, auto, always', done.stderr)
        self.assertIn(SUM, done.stdout)


class Device(CommandTest):
    def answers(self, *options: str, **variables: str) -> dict[str, str]:
        text = self.gantry("run", *options, "clinfo", "--raw", status=0, **variables).stdout
        return dict(re.findall(r"^\[\w+/0\] +CL_(?:DEVICE_)?(\w+) +(.*)", text, re.M))

    def test_the_default_is_a_cpu_of_no_maker_of_gpus(self) -> None:
        answers = self.answers()
        self.assertEqual(answers["TYPE"], "CL_DEVICE_TYPE_CPU")
        self.assertEqual(answers["VENDOR"], "The Gantry project")

    def test_the_type_and_the_names_are_the_user_s(self) -> None:
        names = ["--device-vendor", "Some & Co.", "--device-name", "Card $1"]
        answers = self.answers("--device-type", "gpu", *names)
        found = [answers[key] for key in ("TYPE", "VENDOR", "NAME")]
        self.assertEqual(found, ["CL_DEVICE_TYPE_GPU", "Some & Co.", "Card $1"])
        program = host(SIMPLE, "add")
        self.gantry("run", "--device-type", "accelerator", *program, status=1)
        self.assertIn(SUM, self.gantry("run", "--device-type", "all", *program).stdout)

    def test_what_clinfo_prints_of_a_profile_is_that_profile(self) -> None:
        for name in ("gpu", "minimum"):
            expected = self.answers("--device-profile", name)
            for form in ([], ["--raw"]):
                text = self.gantry("run", "--device-profile", name, "clinfo", *form).stdout
                self.assertNotRegex(text, "<.*error")
                (self.folder / "card").write_text("\ufeff" + text, newline="\r\n")
                found = self.answers("--device-profile", "card")
                # Only `clinfo` of a real card has its size of sub-group.
                for key in expected:
                    if not re.search("DRIVER_VERSION|NUM_SUB_GROUPS|SIZE_MULTIPLE", key):
                        self.assertEqual(found[key], expected[key], key)

    def test_a_misspelt_profile_or_key_is_named(self) -> None:
        done = self.gantry("run", "--device-profile", "minimun", "true", status=1)
        self.assertIn('"minimun"; did you mean minimum?', done.stderr)
        (self.folder / "card").write_text("BASE gpu\nCL_DEVICE_LOCAL_MEMSIZE 16 KiB\n")
        done = self.gantry("run", "true", status=1, GANTRY_DEVICE_PROFILE="card")
        self.assertIn('card:2: there is no key "CL_DEVICE_LOCAL_MEMSIZE"; did you', done.stderr)
        done = self.gantry("run", "env", "GANTRY_DEVICE_PROFILE=card", *host(SIMPLE, "add"))
        self.assertIn("ignoring GANTRY_DEVICE_PROFILE: card:2: ", done.stderr)

    def test_extra_options_reach_every_build(self) -> None:
        done = self.gantry("run", "--build-options", "-DSTEP=2", *host(SIMPLE, "add"))
        self.assertIn("sum 2144", done.stdout)
        done = self.gantry("run", "--build-options", "-cl-fast", "true", status=1)
        self.assertIn("-cl-fast", done.stderr)

    def test_each_way_to_build_has_a_version_of_its_own(self) -> None:
        ways = [
            {},
            {"GANTRY_DEBUG": "1"},
            {"GANTRY_CHECK": "bounds"},
            {"GANTRY_DEVICE_PROFILE": "gpu"},
            {"GANTRY_DEVICE_PROFILE": "minimum"},
            {"GANTRY_BUILD_OPTIONS": "-w"},
        ]
        self.assertEqual(len({self.answers(**way)["DRIVER_VERSION"] for way in ways}), len(ways))


class Profile(CommandTest):
    def spans(self, file: str, category: str) -> list[dict[str, object]]:
        events = json.loads((self.folder / file).read_text())["traceEvents"]
        return [event for event in events if event.get("cat") == category]

    def test_the_table_and_the_timeline_have_every_launch(self) -> None:
        program = host(SIMPLE, "add", launches=5)
        done = self.gantry("profile", "--", *program, GANTRY_TIER="baseline")
        time = r"[\d.]+ [um]?s"
        self.assert_in_order(
            done.stderr,
            "^kernel +launches +run time +share +mean +compiles +compile time +tier +lanes$",
            rf"^add +5 +{time} +100.0% +{time} +1 +{time} +baseline +1$",
            "^1 program build took",
        )
        details = {"tier": "baseline", "lanes": 1, "global": [64, 1, 1], "local": [16, 1, 1]}
        launches = self.spans("gantry-trace.json", "kernels")
        self.assertEqual([(it["name"], it["args"]) for it in launches], [("add", details)] * 5)
        steps = [span["name"] for span in self.spans("gantry-trace.json", "compiler")]
        self.assertEqual(steps, ["build program", "read add", "compile add"])

    def test_processes_share_a_profile(self) -> None:
        program = host(SIMPLE, "churn")
        done = self.gantry(
            "profile", "-o", "t.json", "sh", "-c", '"$@" & "$@"; wait', "-", *program
        )
        self.assertRegex(done.stderr, rf"\nchurn +2 .* {TIERS[-1]} +\d+\n")
        self.assertEqual(len({span["pid"] for span in self.spans("t.json", "kernels")}), 2)

    def test_a_kernel_s_name_stays_text(self) -> None:
        name = '"\\\n\x1b}'
        self.gantry("build", SIMPLE, "--emit", "spirv")
        module = self.folder / "simple.spv"
        module.write_bytes(module.read_bytes().replace(b"churn", name.encode()))
        done = self.gantry("profile", *host(module, name))
        self.assertIn(r"\"\\\n\u{1b}}", done.stderr)
        self.assertEqual([it["name"] for it in self.spans("gantry-trace.json", "kernels")], [name])

    def test_a_program_without_kernels_is_told_so(self) -> None:
        self.assertIn("launched no kernel", self.gantry("profile", "true").stderr)
        self.assertEqual(self.spans("gantry-trace.json", "kernels"), [])


class Perf(CommandTest):
    def run_with_map(self, *command: str | Path) -> Path:
        """Runs a kernel for a while, and gives the path that its process's map would have."""
        program = host(KERNELS / "simple.cl", "churn", items=1 << 16, launches=10)
        done = self.call(*command, "sh", "-c", 'echo $$; exec "$@"', "-", *program)
        path = Path(f"/tmp/perf-{done.stdout.split()[0]}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def test_the_report_names_the_kernel(self) -> None:
        record = ["perf", "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data"]
        self.run_with_map(*record, GANTRY, "run", "--perf")
        report = self.call(
            "perf", "report", "-i", "perf.data", "--stdio", "--sort", "symbol"
        ).stdout
        self.assertTrue(re.search(rf"%  \[\.\] churn \[{TIERS[-1]} x\d+\]", report), report)

    def test_no_map_is_written_unasked(self) -> None:
        self.assertFalse(self.run_with_map(GANTRY, "run").exists())
