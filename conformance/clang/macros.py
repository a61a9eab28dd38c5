"""Probes of every macro that clang predefines alike for a real CPU and for SPIR."""

import re
from collections.abc import Iterator

from .compilers import clang_macros
from .probe import Probe

HALVES = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
TYPE = re.compile(r"((un)?signed|char|short|int|long| )+")
FLOAT = re.compile(r".*(\d\.\d|0x\w+(\.\w+)?p|inff|huge_val).*")
INTEGER = re.compile(r"[-+( ]*\d[-+()\w ]*")


def probes() -> Iterator[Probe]:
    for version in ["CL1.2", "CL2.0", "CL3.0"]:
        options = (f"-cl-std={version}",)
        native, portable = (
            clang_macros(target, options) for target in ["x86_64-linux-gnu", "spir64"]
        )
        shared = [item for item in native.items() if item in portable.items()]
        text = "".join(test(name.partition("(")[0], body, "(" in name) for name, body in shared)
        yield Probe(f"predefined/{version}", f"{HALVES}\nPROBE {{\n{text}}}", options)


def test(name: str, body: str, takes_arguments: bool) -> str:
    """One line, which names the macro, and shows nothing where that is undefined."""
    if takes_arguments or name.startswith("CLK_NULL"):
        shown = "SHOW(1);"
    elif TYPE.fullmatch(body):
        shown = f"SHOW_TYPE(({name})0);"
    elif body.startswith('"'):
        shown = f"for (int i = 0; {name}[i]; i++) SHOW({name}[i]); SHOW(0);"
    elif FLOAT.fullmatch(body):
        shown = f"SHOW_FLOAT({name});"
    elif INTEGER.fullmatch(body):
        shown = f"SHOW({name}); SHOW_TYPE({name});"
    else:
        shown = "SHOW(1);"
    return f"#ifdef {name}\n/* {name} */ {shown}\n#endif\n"
