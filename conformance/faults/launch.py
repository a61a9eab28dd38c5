"""An ordinary OpenCL program that launches one kernel. It knows nothing of checked mode.

RANGE is GLOBAL/LOCAL, such as 64/16 or 8x8/4x4. Each argument is KIND or KIND:DETAIL, where KIND is
a method of `Arguments`. It fails if the kernel changed bytes that it had no right to.
"""

import argparse
import ctypes
import time
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

READ_WRITE, WRITE_ONLY, READ_ONLY, USE_HOST_PTR, COPY_HOST_PTR = 1, 2, 4, 8, 32
MAP_READ, MAP_WRITE = 1, 2
FINE_GRAIN = 1 << 10
PROGRAM_BINARY_SIZES, PROGRAM_BINARIES, BUFFER_REGION = 0x1165, 0x1166, 0x1220
RGBA, FLOAT, IMAGE_2D = 0x10B5, 0x10DE, 0x10F1
ALL_DEVICES = 0xFFFFFFFF
NO_EVENTS = (0, None, None)
MARGIN = 1024

# Loaded globally, so that a driver in LD_PRELOAD comes first, as it would for a C program.
ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)
PROCESS = ctypes.CDLL(None)


def invoke(name: str, result: Any, *arguments: Any) -> Any:
    function = PROCESS[f"cl{name}"]
    function.restype = result
    return function(*(c_uint64(it) if isinstance(it, int) else it for it in arguments))


def call(name: str, *arguments: Any) -> None:
    if code := invoke(name, c_int, *arguments):
        raise SystemExit(f"cl{name} failed with {code}")


def make(name: str, *arguments: Any) -> c_void_p:
    code = c_int()
    made = invoke(name, c_void_p, *arguments, byref(code))
    if code.value:
        raise SystemExit(f"cl{name} failed with {code.value}")
    return c_void_p(made)


def sizes(*numbers: int) -> Any:
    return (c_size_t * len(numbers))(*numbers)


def box(text: str) -> list[int]:
    return [int(side) for side in text.split("x")]


class Arguments:
    """Sets a kernel's arguments in turn. A detail is a size in bytes, unless it says otherwise."""

    def __init__(self, context: c_void_p, queue: c_void_p, kernel: c_void_p) -> None:
        self.context, self.queue, self.kernel = context, queue, kernel
        self.index = 0
        self.last = c_void_p()
        self.kept: list[Any] = []
        self.untouchable: list[tuple[c_void_p, int, int]] = []

    def add(self, text: str) -> None:
        kind, _, detail = text.partition(":")
        getattr(self, kind.replace("-", "_"))(*([detail] if detail else []))
        self.index += 1

    def verify(self) -> None:
        for buffer, offset, size in self.untouchable:
            found = ctypes.create_string_buffer(size)
            call("EnqueueReadBuffer", self.queue, buffer, 1, offset, size, found, *NO_EVENTS)
            if any(found.raw):
                raise SystemExit("the kernel changed memory that was not its to write")

    def _set(self, value: Any) -> Any:
        self.last = value
        call("SetKernelArg", self.kernel, self.index, ctypes.sizeof(value), byref(value))
        return value

    def _blank(self, size: str) -> c_void_p:
        return make("CreateBuffer", self.context, READ_WRITE, int(size), None)

    def _zeros(self, size: int, flags: int = READ_WRITE) -> c_void_p:
        return make("CreateBuffer", self.context, flags | COPY_HOST_PTR, size, bytes(size))

    def _svm(self, size: int, flags: int = READ_WRITE) -> c_void_p:
        return c_void_p(invoke("SVMAlloc", c_void_p, self.context, flags, size, 0))

    def _set_address(self, address: c_void_p) -> None:
        call("SetKernelArgSVMPointer", self.kernel, self.index, address)

    def _map(self, size: str, flags: int) -> None:
        buffer = self._set(self._blank(size))
        pointer = make("EnqueueMapBuffer", self.queue, buffer, 1, flags, 0, int(size), *NO_EVENTS)
        if flags == MAP_WRITE:
            ctypes.memset(pointer, 0, int(size))
        call("EnqueueUnmapMemObject", self.queue, buffer, pointer, *NO_EVENTS)

    def _copy(self, source: c_void_p, size: str) -> None:
        buffer = self._set(self._blank(size))
        call("EnqueueCopyBuffer", self.queue, source, buffer, 0, 0, int(size), *NO_EVENTS)

    def _image(self, pixels: str, is_written: bool) -> None:
        width, height = box(pixels)
        layout = (ctypes.c_uint32 * 2)(RGBA, FLOAT), sizes(IMAGE_2D, width, height, *[0] * 6)
        flags, data = (COPY_HOST_PTR, bytes(16 * width * height)) if is_written else (0, None)
        self._set(make("CreateImage", self.context, READ_WRITE | flags, *layout, data))

    def integer(self, value: str) -> None:
        self._set(c_int(int(value)))

    def real(self, value: str) -> None:
        self._set(c_float(float(value)))

    def struct(self, size: str) -> None:
        self._set(ctypes.create_string_buffer(int(size)))

    def local(self, size: str) -> None:
        call("SetKernelArg", self.kernel, self.index, int(size), None)

    def null(self) -> None:
        self._set(c_void_p())

    def same(self) -> None:
        self._set(self.last)

    def zeros(self, size: str) -> None:
        self._set(self._zeros(int(size)))

    def blank(self, size: str) -> None:
        self._set(self._blank(size))

    def read_only(self, size: str) -> None:
        self.untouchable.append((self._set(self._zeros(int(size), READ_ONLY)), 0, int(size)))

    def write_only(self, size: str) -> None:
        self._set(self._zeros(int(size), WRITE_ONLY))

    def lent(self, size: str) -> None:
        self.kept.append(memory := ctypes.create_string_buffer(int(size)))
        self._set(make("CreateBuffer", self.context, USE_HOST_PTR, int(size), memory))

    def part(self, size: str) -> None:
        """A sub-buffer in the middle of its parent."""
        parent, region = self._zeros(int(size) + 2 * MARGIN), sizes(MARGIN, int(size))
        self._set(make("CreateSubBuffer", parent, READ_WRITE, BUFFER_REGION, region))
        self.untouchable += [(parent, 0, MARGIN), (parent, MARGIN + int(size), MARGIN)]

    def half_written(self, size: str) -> None:
        buffer, half = self._set(self._blank(size)), int(size) // 2
        call("EnqueueWriteBuffer", self.queue, buffer, 1, 0, half, bytes(half), *NO_EVENTS)

    def filled(self, size: str) -> None:
        buffer = self._set(self._blank(size))
        call("EnqueueFillBuffer", self.queue, buffer, bytes(4), 4, 0, int(size), *NO_EVENTS)

    def mapped(self, size: str) -> None:
        self._map(size, MAP_WRITE)

    def mapped_to_read(self, size: str) -> None:
        self._map(size, MAP_READ)

    def copied(self, size: str) -> None:
        self._copy(self._zeros(int(size)), size)

    def copied_blank(self, size: str) -> None:
        self._copy(self._blank(size), size)

    def image(self, pixels: str) -> None:
        self._image(pixels, True)

    def blank_image(self, pixels: str) -> None:
        self._image(pixels, False)

    def blank_svm(self, size: str) -> None:
        self._set_address(self._svm(int(size)))

    def mapped_svm(self, size: str) -> None:
        """Points 16 bytes into the allocation."""
        memory = self._svm(int(size))
        call("EnqueueSVMMap", self.queue, 1, MAP_WRITE, memory, int(size), *NO_EVENTS)
        ctypes.memset(memory, 0, int(size))
        call("EnqueueSVMUnmap", self.queue, memory, *NO_EVENTS)
        self._set_address(c_void_p((memory.value or 0) + 16))

    def linked_svm(self, size: str) -> None:
        """Holds the address of another allocation of this size, and then that of host memory."""
        links, target = self._svm(16, FINE_GRAIN), self._svm(int(size), FINE_GRAIN)
        self.kept.append(memory := ctypes.create_string_buffer(int(size)))
        ctypes.memset(target, 0, int(size))
        ctypes.memmove(links, sizes(target.value or 0, ctypes.addressof(memory)), 16)
        self._set_address(links)


def build(context: c_void_p, device: c_void_p, file: Path, through_binary: bool) -> c_void_p:
    text = file.read_bytes()
    options = b"-cl-std=CL2.0" if b"// OpenCL C 2.0" in text else b""
    if file.suffix == ".spv":
        program = make("CreateProgramWithIL", context, text, len(text))
    else:
        program = make("CreateProgramWithSource", context, 1, byref(c_char_p(text)), None)
    call("BuildProgram", program, 0, None, options, None, None)
    if through_binary:
        size = sizes(0)
        call("GetProgramInfo", program, PROGRAM_BINARY_SIZES, 8, size, None)
        binary = ctypes.create_string_buffer(size[0])
        binaries = sizes(ctypes.addressof(binary))
        call("GetProgramInfo", program, PROGRAM_BINARIES, 8, binaries, None)
        program = make("CreateProgramWithBinary", context, 1, byref(device), size, binaries, None)
        call("BuildProgram", program, 0, None, options, None, None)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", action="store_true", help="load the program from its binary")
    parser.add_argument("--launches", type=int, default=1, metavar="N")
    parser.add_argument("file", type=Path, metavar="FILE", help="OpenCL C, or a .spv file")
    parser.add_argument("kernel", metavar="KERNEL")
    parser.add_argument("range", metavar="RANGE")
    parser.add_argument("arguments", nargs="*", metavar="ARGUMENT")
    options = parser.parse_args()

    platform, device = c_void_p(), c_void_p()
    call("GetPlatformIDs", 1, byref(platform), None)
    call("GetDeviceIDs", platform, ALL_DEVICES, 1, byref(device), None)
    context = make("CreateContext", None, 1, byref(device), None, None)
    queue = make("CreateCommandQueue", context, device, 0)
    program = build(context, device, options.file, options.binary)
    kernel = make("CreateKernel", program, options.kernel.encode())
    arguments = Arguments(context, queue, kernel)
    for argument in options.arguments:
        arguments.add(argument)

    items, group = map(box, options.range.split("/"))
    shape = len(items), None, sizes(*items), sizes(*group)
    for _ in range(options.launches):
        start = time.perf_counter()
        call("EnqueueNDRangeKernel", queue, kernel, *shape, *NO_EVENTS)
        call("Finish", queue)
        print("@seconds", time.perf_counter() - start)
    arguments.verify()


if __name__ == "__main__":
    main()
