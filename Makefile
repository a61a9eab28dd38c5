# make            build target/release/libgantry.so and the command, target/release/gantry
# make run        run an example through the system's loader (EXAMPLE=sum picks another)
# make test       everything that CI checks (CTS=DIR adds a quick part of an already built CTS)
# make check      the quick part of that, for everyday work
# make clients    install real programs and run them (CLIENTS=hashcat picks some)
#                 `make checked-clients` does so in checked mode
# make stress     the whole stress suite, including the scenarios that measure time
# make valgrind   the API tests under valgrind
# make bench      compare with PoCL and Intel's runtime (BENCH_FLAGS go to bench/compare)
#                 `make bench-clients` does so with the real programs
# make bench-scaling  each driver's speed-up by the number of CPUs
# make bench-checks  compare checked mode with Oclgrind, and with baseline code
# make install    and uninstall; they take PREFIX, LIBDIR, VENDORSDIR and DESTDIR
# make dist       every package of a release, in target/dist; `make test-dist` installs each
# make deb wheel tarball  those packages, of this machine's own build
# make windows    cross-build gantry.dll and gantry.exe; `make test-windows` tests them under Wine

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# The loader reads only /etc, which an installation into a private prefix must not need.
VENDORSDIR ?= $(if $(DESTDIR)$(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc/OpenCL/vendors
EXAMPLE ?= saxpy
# The version of clang and llvm-spirv whose SPIR-V the tests run.
export LLVM ?= 15
CFLAGS ?= -O2 -Wall -Wextra

TARGET := $(or $(CARGO_TARGET_DIR),target)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
LIBRARY := $(TARGET)/release/libgantry.so
COMMAND := $(TARGET)/release/gantry
ICD := $(TARGET)/release/gantry.icd
# Some loaders accept only a folder here.
ON_GANTRY := OCL_ICD_VENDORS="$$(realpath $(dir $(ICD)))"
CLAIMING_CPUS := LD_PRELOAD="$$(realpath $(TARGET)/claim_cpus.so)"
VENV := $(TARGET)/venv
PIP := $(VENV)/bin/pip --quiet --disable-pip-version-check
EXAMPLES := $(patsubst %.c,$(TARGET)/%,$(wildcard examples/*.c))
TIERS := default baseline cranelift $(shell grep -qw avx2 /proc/cpuinfo && echo avx2) \
	$(shell grep -qw avx512vl /proc/cpuinfo && echo avx512)
# These measure page faults, memory and the disk cache, which the audit, the debugger and qemu change.
UNMEASURED := --without 'cases/cliffs/*'
# Its two groups spin for each other, which in checked mode takes minutes unless both have a CPU.
NEEDS_IDLE_CPUS := 'checked/*/mem-fence-orders-*'
QUICK_CTS := $(addprefix cts/,api atomics commonfns compiler computeinfo events geometrics)

.PHONY: build run check test lint test-rust test-driver test-command test-install test-validator \
	test-without-avx test-aarch64 stress bench valgrind test-dist test-windows build-packages \
	bench-checks bench-scaling bench-windows test-many-cpus host-packages test-packages
.NOTPARALLEL:

build: build-packages
	cargo build --release --locked --package gantry-icd --package gantry-cli
	@realpath $(LIBRARY) > $(ICD)

run: build $(TARGET)/examples/$(EXAMPLE)
	$(ON_GANTRY) $(TARGET)/examples/$(EXAMPLE)

$(TARGET)/examples/%: examples/%.c examples/setup.h | host-packages
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $< -lOpenCL

$(TARGET)/claim_cpus.so: conformance/claim_cpus.c | build
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

# Prerequisites

build-packages:
	@scripts/need-packages gcc libc6-dev

host-packages: build-packages
	@scripts/need-packages ocl-icd-opencl-dev clinfo python3

test-packages: host-packages
	@scripts/need-packages clang-$(LLVM) libmpfr-dev llvm-spirv-$(LLVM) locales piglit pkgconf python3-venv spirv-tools

# The recipe of a rule for FOLDER/PACKAGE/ready.
define from_conda_forge
@command -v micromamba >/dev/null || { echo "Install micromamba: it fetches $*"; exit 1; }
micromamba create --yes --quiet --prefix "$(abspath $(@D))" --channel conda-forge $*
@touch $@
endef

$(VENV)/ready: scripts/requirements.txt | test-packages
	python3 -m venv $(VENV)
	$(PIP) install --requirement $<
	@touch $@

# Tests

# The library is not optimised here, so it builds in seconds and runs the verifiers.
check: test-packages
	cargo fmt --check
	cargo test --locked --workspace --exclude gantry-builtins --exclude gantry-fuzz
	cargo build --locked --package gantry-icd
	@realpath $(TARGET)/debug/libgantry.so > $(TARGET)/debug/gantry.icd
	OCL_ICD_VENDORS="$$(realpath $(TARGET)/debug)" conformance/run cases

test: lint test-rust test-driver test-command test-install
	$(MAKE) clients checked-clients CLIENTS="dask mpi pyopencl viennacl"

lint: $(VENV)/ready
	cargo fmt --check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy bench/comparison builtins/coefficients cli/tests conformance/clang \
		conformance/clients conformance/differential conformance/faults conformance/runner \
		conformance/stress/run examples packaging
	$(VENV)/bin/mypy fuzz/run
	MYPYPATH=conformance $(VENV)/bin/mypy bench/oclgrind
	$(VENV)/bin/python builtins/coefficients/generate.py --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

test-rust: test-packages
	cargo test --locked --workspace
	cargo test --locked --package gantry-runtime --features model-check --lib schedule::model
	cargo test --locked --package gantry-runtime --features simulate --lib schedule::simulation

test-driver: $(VENV)/ready build $(EXAMPLES) $(TARGET)/claim_cpus.so
	python3 -m unittest discover --quiet --start-directory conformance/runner -t conformance
	for example in $(EXAMPLES); do $(ON_GANTRY) $$example || exit; done
	$(ON_GANTRY) clinfo > $(TARGET)/clinfo.txt
	grep -q 'Platform Name *Gantry' $(TARGET)/clinfo.txt && ! grep '<.*error' $(TARGET)/clinfo.txt
	$(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))"
	GANTRY_TIER=$(lastword $(TIERS)) $(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))" \
		ONLY="kernel_features/ image_levels/"
	$(CLAIMING_CPUS) $(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))" ONLY=many_cpus/
	$(ON_GANTRY) conformance/run cases piglit $(addprefix --tier ,$(TIERS))
	$(ON_GANTRY) GANTRY_AUDIT=1 GANTRY_TUNING=eager conformance/run cases $(UNMEASURED)
	$(ON_GANTRY) conformance/run faults checked --without 'checked/piglit/program/execute/*/*' \
		--without $(NEEDS_IDLE_CPUS) --without checked/clients
	$(ON_GANTRY) conformance/run faults/bounds --tier $(lastword $(TIERS))
	$(ON_GANTRY) GANTRY_CACHE=always STRESS_PATIENCE=5 conformance/stress/run --untimed
	$(ON_GANTRY) python3 -m conformance.differential --count 800 --jobs 2
	$(ON_GANTRY) $(VENV)/bin/python -m conformance.clang
	$(MAKE) -s -C bench BUILD="$$(realpath $(TARGET))/bench" EXTRA="extra idioms"
	$(ON_GANTRY) bench/same-bits $(TARGET)/bench $(TIERS:default=auto)
	bench/launches --build $(TARGET)/bench record $(TARGET)/launches -- \
		env $(ON_GANTRY) $(TARGET)/bench/bench first image_rotate
	bench/launches --build $(TARGET)/bench replay --rounds 1 --seconds 0.01 $(TARGET)/launches \
		tuned=$(ICD) baseline=$(ICD) --env baseline:GANTRY_TIER=baseline | grep 'baseline: same'
ifdef CTS
	$(ON_GANTRY) conformance/run --cts "$(CTS)" $(QUICK_CTS)
else
	@echo "The Khronos CTS was NOT run. To include it, name its build folder: make test CTS=DIR"
endif

test-many-cpus: host-packages $(TARGET)/claim_cpus.so
	$(ON_GANTRY) $(CLAIMING_CPUS) conformance/run cases --jobs 1
	$(ON_GANTRY) $(CLAIMING_CPUS) STRESS_PATIENCE=5 conformance/stress/run --untimed
	$(ON_GANTRY) $(CLAIMING_CPUS) python3 -m conformance.differential --count 2000 --jobs 2

test-command: test-packages build
	@scripts/need-packages gdb linux-perf
	BUILD_FOLDER=$(TARGET)/release python3 -m unittest discover --quiet \
		--start-directory cli/tests -t cli
	$(ON_GANTRY) GANTRY_DEBUG=1 conformance/run cases $(UNMEASURED) --tier default --tier baseline

test-install: test-packages deb wheel tarball
	@scripts/need-packages lintian
	scripts/test-install $(VENV) $(DEB_FILE) $(WHEEL_FILE) $(DIST)/$(TREE).tar.gz

test-dist: dist $(TARGET)/tools/actionlint/ready
	@scripts/need-packages lintian qemu-user libc6-arm64-cross
	$(TOOLS)/actionlint/bin/actionlint
	scripts/test-install $(VENV) $(DEB_FILE) $(DIST)/*manylinux*x86_64.whl $(DIST)/$(TREE).tar.gz
	scripts/test-dist $(VENV) $(DIST) $(TOOLS)

test-windows: host-packages windows
	@scripts/need-packages wine wine64
	scripts/test-windows $(WINDOWS) $(TIERS)

bench-windows: host-packages build windows
	@scripts/need-packages wine wine64
	$(ON_GANTRY) bench/under-wine $(WINDOWS) $(TARGET)/bench

# The validator takes a quarter of an hour to compile, so this is not part of `test`.
test-validator: test-packages
	@scripts/need-packages g++
	cargo test --locked --package gantry-runtime --features validate-spirv

# Emulated processors. Nehalem is the oldest x86-64 that Gantry supports, and has no AVX.
# qemu does not pass on the call that sets MemoryDenyWriteExecute.
EMULATED_TESTS ?= cases $(addprefix --tier ,default baseline cranelift) --without '*/memory-deny-*' \
	$(UNMEASURED)

test-without-avx: test-packages build
	@scripts/need-packages qemu-user
	$(ON_GANTRY) EMULATOR="qemu-x86_64 -cpu Nehalem" conformance/run $(EMULATED_TESTS)
	qemu-x86_64 -cpu core2duo $(COMMAND) doctor | grep 'no device.*lacks sse4.1'

# Nor can a program for another processor start itself again under qemu, as this case does.
test-aarch64: test-packages
	@scripts/need-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	scripts/test-aarch64 $(TARGET)/aarch64 $(EMULATED_TESTS) --without 'cases/checking/debug-mode-*'

stress: test-packages build
	$(ON_GANTRY) GANTRY_CACHE=always conformance/stress/run

valgrind: test-packages build
	@scripts/need-packages valgrind
	$(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))" \
		UNDER="valgrind --quiet --error-exitcode=1" PATIENCE=30

# Benchmark

PEERS := $(TARGET)/peers

bench bench-scaling: host-packages build $(PEERS)/pocl/ready $(PEERS)/intel-opencl-rt/ready
	$(MAKE) -s -C bench BUILD="$$(realpath $(TARGET))/bench" EXTRA="extra idioms"
	bench/$(if $(@:bench=),scaling,compare) --build $(TARGET)/bench $(BENCH_FLAGS) gantry=$(ICD) \
		pocl=$(PEERS)/pocl/etc/OpenCL/vendors intel=$(PEERS)/intel-opencl-rt/etc/OpenCL/vendors

bench-checks: host-packages build
	@scripts/need-packages oclgrind
	$(ON_GANTRY) bench/oclgrind
	$(MAKE) -s -C bench BUILD="$$(realpath $(TARGET))/bench" EXTRA=extra
	bench/compare --build $(TARGET)/bench --group throughput $(BENCH_FLAGS) \
		bounds=$(ICD) --env bounds:GANTRY_CHECK=bounds \
		baseline=$(ICD) --env baseline:GANTRY_TIER=baseline
	$(ON_GANTRY) bench/no-reports $(TARGET)/bench

$(PEERS)/%/ready:
	$(from_conda_forge)

include conformance/clients/clients.mk

include packaging/packaging.mk
