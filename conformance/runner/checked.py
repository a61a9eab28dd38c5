"""Checked mode: our faulty programs must get their reports, and other suites' tests none."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from faults import catalogue
from faults.catalogue import Host, Kernel

from . import cases, clients, piglit
from .expectations import Expectations
from .model import Test, Verdict, matches
from .process import Sandbox

SECONDS = 60
ERROR = re.compile(r"^gantry: <source>:(\d+):\d+: error: (.*) in kernel '\w+' \[(\w+)\]$", re.M)
NOTE = re.compile(r"^gantry: <source>:(\d+):\d+: note: ", re.M)
CHECKS = {"bounds", "races", "uninit", "barriers"}
HEADLINE = re.compile(r"^gantry: (?:\S+: )?((?:error|warning): .* \[(\w+)\])$", re.M)
# Only the tests of leaks release what they make.
HOST_CHECKS = {"kernels", "maps", "transfers", "order", "calls", "portability"}

SPIRV_REPORTS = {
    "described": """\
gantry: fill.cl:2:3: error: write outside argument 'out' in kernel 'described' [bounds]
    2 |   out[16] = 1;
      |   ^
      = work-item 0 (item 0 of group 0) writes 4 bytes at offset 64 of 64
""",
    "bare": """\
gantry: error: write outside argument 0 in kernel 'bare' [bounds]
      = work-item 0 (item 0 of group 0) writes 4 bytes at offset 64 of 64
""",
}


def fault_tests() -> list[Test]:
    kernels = {f"{kernel.file.stem}/{kernel.name}": kernel for kernel in catalogue.kernels()}
    scenarios: dict[str, Callable[[Sandbox], None]]
    scenarios = {name: partial(run_kernel, kernel) for name, kernel in kernels.items()}
    scenarios |= {
        f"hosts/{it.file.stem}/{it.name}": partial(run_host, it) for it in catalogue.hosts()
    }
    scenarios["spirv"] = run_spirv
    scenarios["cache"] = partial(run_from_cache, kernels["races/missing_barrier"])
    return [Test(f"faults/{name}", SECONDS, partial(judge, it)) for name, it in scenarios.items()]


def silent_tests(expectations: Expectations) -> list[Test]:
    """Each passes if it gets no report, and ends as it does without the checks."""
    wanted = ["cases", "piglit/program/execute", "clients"]
    return [
        replace(test, name=f"checked/{test.name}", run=partial(run_silently, test, expectations))
        for test in cases.tests() + piglit.tests() + clients.tests(any_driver=False)
        if matches(test.name, wanted)
    ]


def run_silently(test: Test, expectations: Expectations, sandbox: Sandbox) -> Verdict:
    log = sandbox.folder / "reports"
    variables = sandbox.variables | {"GANTRY_CHECK": "all", "GANTRY_CHECK_LOG": str(log)}
    verdict = test.run(replace(sandbox, variables=variables))
    if log.exists():
        return Verdict.REPORTED
    return Verdict.PASS if verdict == expectations.verdict(test.name) else Verdict.FAIL


class MismatchError(Exception):
    """The reports are not the expected ones."""


def demand(holds: bool, complaint: str) -> None:
    if not holds:
        raise MismatchError(complaint)


def reports(sandbox: Sandbox, checks: str, command: list[str], **variables: str) -> str:
    """On one thread, where the first of several faults is always the same."""
    log = sandbox.folder / "reports"
    log.write_text("")
    variables |= {"GANTRY_CHECK": checks, "GANTRY_CHECK_LOG": str(log), "GANTRY_THREADS": "1"}
    demand(sandbox.run(*command, **variables) == 0, "the program failed")
    demand(log.read_text() in sandbox.output(), "standard error lacks what the log has")
    return log.read_text()


def compare(kernel: Kernel, text: str) -> set[str]:
    """Gives the checks that reported."""
    found = ERROR.findall(text)
    errors = sorted((int(line), title) for line, title, _ in found)
    demand(errors == sorted(kernel.errors), f"expected {sorted(kernel.errors)}")
    demand(kernel.notes <= set(map(int, NOTE.findall(text))), f"expected notes at {kernel.notes}")
    source = kernel.file.read_text().splitlines()
    lines = kernel.notes | {line for line, _ in kernel.errors}
    quotes = [f"{line:5} | {source[line - 1][:80]}" for line in lines]
    for saying in kernel.sayings + quotes:
        demand(saying in text, f"expected {saying!r}")
    return {check for _, _, check in found}


def judge(scenario: Callable[[Sandbox], None], sandbox: Sandbox) -> Verdict:
    try:
        scenario(sandbox)
    except MismatchError as error:
        with sandbox.log.open("a") as log:
            print(error, file=log)
        return Verdict.FAIL
    return Verdict.PASS


def run_kernel(kernel: Kernel, sandbox: Sandbox) -> None:
    """With all checks; then from its binary with the one that reported; then with the rest."""
    needed = compare(kernel, reports(sandbox, "all", kernel.command()))
    compare(kernel, reports(sandbox, ",".join(needed) or "bounds", kernel.command("--binary")))
    if needed and "bounds" not in needed:
        others = reports(sandbox, ",".join(CHECKS - needed), kernel.command())
        demand(not others, "a check that is off has reported")


def run_host(host: Host, sandbox: Sandbox) -> None:
    """With all checks; then with only those that reported; then with the rest."""
    program = sandbox.folder / "host"
    demand(sandbox.run(*host.build_command(program)) == 0, "the program was not built")

    def printed(checks: set[str]) -> str:
        start, variables = (
            len(sandbox.output()),
            {"GANTRY_CHECK": ",".join(checks)} | host.variables,
        )
        demand(sandbox.run(program, **variables) == 0, "the program failed")
        return sandbox.output()[start:]

    def compare(text: str) -> set[str]:
        found = HEADLINE.findall(text)
        demand(sorted(it for it, _ in found) == sorted(host.reports), f"expected {host.reports}")
        for saying in host.sayings:
            demand(saying in text, f"expected {saying!r}")
        return {check for _, check in found}

    needed = compare(printed(HOST_CHECKS))
    if needed and "GANTRY_CHECK" not in host.variables:
        compare(printed(needed))
        others = printed(HOST_CHECKS - needed)
        demand(not HEADLINE.search(others), "a check that is off has reported")


def run_spirv(sandbox: Sandbox) -> None:
    module, text = Path("module.spv"), catalogue.FOLDER / "module.spvasm"
    assembled = sandbox.run("spirv-as", "--target-env", "spv1.0", "-o", module, text) == 0
    demand(assembled, "the module was not assembled")
    for name, expected in SPIRV_REPORTS.items():
        command = Kernel(module, ["1/1", "part:64"], name).command("--launches", "3")
        demand(reports(sandbox, "all", command) == expected, f"expected\n{expected}")


def run_from_cache(kernel: Kernel, sandbox: Sandbox) -> None:
    """Cached code serves only the checks that it was compiled with."""
    for checks in ["bounds", "races", "races", "bounds", ""]:
        text = reports(sandbox, checks, kernel.command(), GANTRY_CACHE="always")
        compare(kernel if checks == "races" else Kernel(kernel.file, []), text)
