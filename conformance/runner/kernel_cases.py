"""Turns one of our `.cl` cases into a C program, for a system that piglit's tester does not run on.

It knows only as much of piglit's format as the cases use, and refuses the rest.
"""

import json
import re
from pathlib import Path

from .model import SetupError

ARGUMENT = re.compile(r"(\d+) (buffer )?([a-z]+)(\d*)(?:\[(\d+)\])? (repeat )?([-+.\w ]+)")
KEYS = {"name", "clc_version_min", "build_options", "kernel_name", "dimensions"}
KEYS |= {"global_size", "local_size", "arg_in", "arg_out"}


def to_c(file: Path) -> str:
    source = file.read_text()
    header = source.partition("/*!")[2].partition("!*/")[0].replace("\\\n", " ")
    config, *tests = map(entries, re.split(r"^\[\w+\]$", header, flags=re.M)[1:])
    options = dict(config).get("build_options", "")
    lines = [
        '#include "case.h"',
        "int main(void) { open_device();",
        f"cl_program program = make_program({json.dumps(source, ensure_ascii=False)});",
        f"OK(clBuildProgram(program, 0, NULL, {json.dumps(options)}, NULL, NULL));",
    ]
    for test in tests:
        lines += ["{", *launch(config + test), "}"]
    return "\n".join([*lines, "}"])


def entries(section: str) -> list[tuple[str, str]]:
    lines = (line.partition("#")[0].partition(":") for line in section.splitlines())
    found = [(key, " ".join(value.split())) for key, _, value in lines if key.strip()]
    if unknown := {key for key, _ in found} - KEYS:
        raise SetupError(f"only piglit knows {unknown}")
    return found


def launch(test: list[tuple[str, str]]) -> list[str]:
    settings = {"dimensions": "1", "global_size": "1"} | dict(test)
    before = [f'cl_kernel kernel = CREATE(clCreateKernel, program, "{settings["kernel_name"]}");']
    after, buffers = [], set()
    for key, text in sorted(entry for entry in test if entry[0].startswith("arg_")):
        if not (argument := ARGUMENT.fullmatch(text)):
            raise SetupError(f"only piglit knows the argument {text}")
        index, is_buffer, scalar, lanes, length, _, values = argument.groups()
        array, count = f"{key}_{index}", int(lanes or 1) * int(length or 1)
        given = (values.split() * count)[:count]
        before.append(f"static cl_{scalar} {array}[] = {{{','.join(given)}}};")
        if not is_buffer:
            before.append(f"OK(clSetKernelArg(kernel, {index}, sizeof {array}, {array}));")
        elif index not in buffers:
            buffers.add(index)
            contents = array if key == "arg_in" else "NULL"
            before.append(f"cl_mem buffer_{index} = make_buffer(sizeof {array}, {contents});")
            before.append(f"set_buffer(kernel, {index}, buffer_{index});")
        if key == "arg_out":
            after.append(f"static cl_{scalar} got_{index}[{count}];")
            after.append(f"read_buffer(buffer_{index}, sizeof {array}, got_{index});")
            after.append(f"CHECK(!memcmp(got_{index}, {array}, sizeof {array}));")
    items, group = (
        f"(size_t[]){{{settings[key].replace(' ', ',')}}}" if key in settings else "NULL"
        for key in ("global_size", "local_size")
    )
    shape = f"{settings['dimensions']}, NULL, {items}, {group}"
    return [*before, f"OK(clEnqueueNDRangeKernel(queue, kernel, {shape}, 0, NULL, NULL));", *after]
