# make            build target/release/libgantry.so and the command, target/release/gantry
# make run        run an example through the system's loader (EXAMPLE=sum picks another)
# make test       everything that CI checks (CTS=DIR adds a quick part of an already built CTS)
# make clients    install real programs and run them (CLIENTS=hashcat picks some)
# make stress     the whole stress suite, including the scenarios that measure time
# make valgrind   the API tests under valgrind
# make bench      compare with PoCL and Intel's runtime (BENCH_FLAGS go to bench/compare)
# make install    and uninstall; they take PREFIX, LIBDIR, VENDORSDIR and DESTDIR
# make deb wheel  packages, in target/dist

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
ICD := $(TARGET)/release/gantry.icd
ON_GANTRY := OCL_ICD_VENDORS="$$(realpath $(ICD))"
VENV := $(TARGET)/venv
EXAMPLES := $(patsubst %.c,$(TARGET)/%,$(wildcard examples/*.c))
TIERS := default baseline cranelift $(shell grep -qw avx2 /proc/cpuinfo && echo avx2)
QUICK_CTS := $(addprefix cts/,api atomics commonfns compiler computeinfo events geometrics)

.PHONY: build run test lint test-rust test-driver test-install test-validator clients stress bench \
	valgrind install uninstall deb wheel build-packages host-packages test-packages
.NOTPARALLEL:

build: build-packages
	cargo build --release --locked --package gantry-icd --package gantry-cli
	@realpath $(LIBRARY) > $(ICD)

run: build $(TARGET)/examples/$(EXAMPLE)
	$(ON_GANTRY) $(TARGET)/examples/$(EXAMPLE)

$(TARGET)/examples/%: examples/%.c examples/setup.h | host-packages
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $< -lOpenCL

# Prerequisites

build-packages:
	@scripts/need-packages gcc libc6-dev

host-packages: build-packages
	@scripts/need-packages ocl-icd-opencl-dev clinfo python3

test-packages: host-packages
	@scripts/need-packages clang-$(LLVM) libmpfr-dev llvm-spirv-$(LLVM) locales piglit pkgconf python3-venv spirv-tools

$(VENV)/ready: scripts/requirements.txt | test-packages
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# Tests

test: lint test-rust test-driver test-install
	$(MAKE) clients CLIENTS="pyopencl viennacl"

lint: $(VENV)/ready
	cargo fmt --check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy bench/comparison builtins/coefficients conformance/clients \
		conformance/differential conformance/runner conformance/stress/run vendors
	$(VENV)/bin/mypy fuzz/run
	$(VENV)/bin/python builtins/coefficients/generate.py --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

test-rust: test-packages
	cargo test --locked --workspace
	cargo test --locked --package gantry-runtime --features model-check --lib schedule::model

test-driver: test-packages build $(EXAMPLES)
	python3 -m unittest discover --quiet --start-directory conformance/runner -t conformance
	for example in $(EXAMPLES); do $(ON_GANTRY) $$example || exit; done
	$(ON_GANTRY) clinfo > $(TARGET)/clinfo.txt
	grep -q 'Platform Name *Gantry' $(TARGET)/clinfo.txt && ! grep '<.*error' $(TARGET)/clinfo.txt
	$(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))"
	GANTRY_TIER=$(lastword $(TIERS)) $(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))" \
		ONLY="kernel_features/ image_levels/"
	$(ON_GANTRY) conformance/run cases piglit $(addprefix --tier ,$(TIERS))
	$(ON_GANTRY) GANTRY_CACHE=always STRESS_PATIENCE=5 conformance/stress/run --untimed
	$(ON_GANTRY) python3 -m conformance.differential --count 800 --jobs 2
	$(MAKE) -s -C bench BUILD="$$(realpath $(TARGET))/bench" EXTRA=extra
	$(ON_GANTRY) bench/same-bits $(TARGET)/bench $(TIERS:default=auto)
ifdef CTS
	$(ON_GANTRY) conformance/run --cts "$(CTS)" $(QUICK_CTS)
else
	@echo "The Khronos CTS was NOT run. To include it, name its build folder: make test CTS=DIR"
endif

test-install: test-packages build
	scripts/test-install

# The validator takes a quarter of an hour to compile, so this is not part of `test`.
test-validator: test-packages
	@scripts/need-packages g++
	cargo test --locked --package gantry-runtime --features validate-spirv

CLIENTS ?= $(basename $(notdir $(wildcard conformance/clients/*.sh)))
PACKAGES_boost-compute := g++ libboost-dev
PACKAGES_clblast := clblast-tests
PACKAGES_clfft := clfft-client
PACKAGES_ffmpeg := ffmpeg
PACKAGES_hashcat := hashcat
PACKAGES_opencv := python3-opencv
PACKAGES_viennacl := g++ libviennacl-dev

clients: $(VENV)/ready build
	@scripts/need-packages $(foreach client,$(CLIENTS),$(PACKAGES_$(client)))
	$(ON_GANTRY) $(VENV)/bin/python conformance/run $(addprefix clients/,$(CLIENTS))

stress: test-packages build
	$(ON_GANTRY) GANTRY_CACHE=always conformance/stress/run

valgrind: test-packages build
	@scripts/need-packages valgrind
	$(MAKE) -s -C icd/tests LIBRARY="$$(realpath $(LIBRARY))" \
		UNDER="valgrind --quiet --error-exitcode=1"

# Benchmark

PEERS := $(TARGET)/peers

bench: host-packages build $(PEERS)/pocl/ready $(PEERS)/intel-opencl-rt/ready
	$(MAKE) -s -C bench BUILD="$$(realpath $(TARGET))/bench" EXTRA=extra
	bench/compare --build $(TARGET)/bench $(BENCH_FLAGS) gantry=$(ICD) \
		pocl=$(PEERS)/pocl/etc/OpenCL/vendors intel=$(PEERS)/intel-opencl-rt/etc/OpenCL/vendors

$(PEERS)/%/ready:
	@command -v micromamba >/dev/null || { echo "Install micromamba: it fetches $*"; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(@D))" --channel conda-forge $*
	@touch $@

# Installing. Under sudo there is no cargo, so `make` must have been run before.

install: $(if $(SUDO_USER),,build)
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(VENDORSDIR)"
	install -s -m 644 $(LIBRARY) "$(DESTDIR)$(LIBDIR)"
	sed 's|^|$(LIBDIR)/|' vendors/gantry.icd > "$(DESTDIR)$(VENDORSDIR)/gantry.icd"
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@VENDORSDIR@|$(VENDORSDIR)|; s|@VERSION@|$(VERSION)|' \
		vendors/gantry.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/gantry.pc"

uninstall:
	rm -f "$(DESTDIR)$(LIBDIR)/libgantry.so" "$(DESTDIR)$(LIBDIR)/pkgconfig/gantry.pc" \
		"$(DESTDIR)$(VENDORSDIR)/gantry.icd"

DEB := $(TARGET)/deb
LIBC_VERSION = $(shell objdump -p $(LIBRARY) | \
	sed -n 's/.* GLIBC_\([0-9.]*\)$$/\1/p' | sort -V | tail -1)

deb: build
	rm -rf $(DEB)
	$(MAKE) install DESTDIR=$(DEB) PREFIX=/usr LIBDIR=/usr/lib/$$($(CC) -print-multiarch)
	install -D -m 644 LICENSE-MIT $(DEB)/usr/share/doc/gantry-opencl-icd/copyright
	install -d $(DEB)/DEBIAN $(TARGET)/dist
	sed -e 's|@VERSION@|$(VERSION)|; s|@LIBC_VERSION@|$(LIBC_VERSION)|' \
		-e "s|@ARCHITECTURE@|$$(dpkg --print-architecture)|" vendors/control.in > $(DEB)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(DEB) $(TARGET)/dist

wheel: $(VENV)/ready
	$(VENV)/bin/hatchling build --target wheel --directory $(TARGET)/dist
