"""`gantry doctor` and `gantry cache`, the help, the completions and the manual."""

import os

from .support import BUILD, KERNELS, CommandTest, host

VERBS = ["run", "check", "profile", "build", "explain", "doctor", "cache"]


class Doctor(CommandTest):
    def test_it_gives_the_fix_and_then_is_content(self) -> None:
        library, vendors = BUILD / "libgantry.so", self.folder / "vendors"
        (vendors / "gone.icd").write_text("/no/such/driver.so\n")
        self.assert_in_order(
            self.gantry("doctor", status=1, GANTRY_THREADS="1").stdout,
            "^Features +AVX2",
            "^Threads +1$",
            f"^Topology +nodes [1-9].*, hardware threads {len(os.sched_getaffinity(0))}$",
            r"^Loader .*libOpenCL\.so",
            r"gone\.icd names /no/such/driver\.so, which does not exist",
            "^Platforms +none",
            "unset OCL_ICD_VENDORS",
            r"echo .*libgantry\.so'? \| sudo tee /etc/OpenCL/vendors/gantry\.icd",
        )
        (vendors / "gantry.icd").write_text(f"{library}\n")
        report = self.gantry("doctor").stdout
        self.assert_in_order(report, "^Platforms +Gantry$", r"^Programs find Gantry\.$")


class Cache(CommandTest):
    def test_it_shows_and_clears_what_a_program_left(self) -> None:
        empty = f"{self.folder}/.cache/gantry: 0 files, 0 bytes of 256 MiB\n"
        self.assertEqual(self.gantry("cache").stdout, empty)
        self.gantry("run", *host(KERNELS / "simple.cl", "add"), GANTRY_CACHE="always")
        neighbour = self.folder / ".cache/other"
        neighbour.touch()
        self.assertIn(": 1 file, ", self.gantry("cache", "show").stdout)
        self.assertIn("Removed 1 file", self.gantry("cache", "clear").stdout)
        self.assertEqual(self.gantry("cache").stdout, empty)
        self.assertTrue(neighbour.exists())


class Help(CommandTest):
    def test_every_verb_has_help_and_a_page(self) -> None:
        self.assert_in_order(self.gantry("--help").stdout, *(f"^  {verb} " for verb in VERBS))
        self.gantry("manual", "man")
        for verb in VERBS:
            self.assertIn(f"Usage: gantry {verb}", self.gantry(verb, "--help").stdout)
            self.assertIn(".SH SYNOPSIS", (self.folder / f"man/gantry-{verb}.1").read_text())

    def test_bash_completes_a_verb(self) -> None:
        (self.folder / "script").write_text(self.gantry("completions", "bash").stdout)
        line = "COMP_WORDS=(gantry ex); COMP_CWORD=1; _gantry gantry ex gantry; echo $COMPREPLY"
        self.assertEqual(self.call("bash", "-c", f". ./script; {line}").stdout, "explain\n")

    def test_a_misspelt_verb_gets_a_suggestion(self) -> None:
        self.assertIn("'profile'", self.gantry("profil", status=2).stderr)
