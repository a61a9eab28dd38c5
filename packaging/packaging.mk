# Installing, and every package. `deb`, `wheel` and `tarball` take the files in BUILT, which by
# default are this machine's build. `dist` gives them builds that run anywhere.

BUILT ?= $(TARGET)/release
ARCH ?= $(shell uname -m)
PLATFORM ?= linux_$(ARCH)
DIST := $(TARGET)/dist
TOOLS := $(TARGET)/tools
OLDEST_GLIBC := 2.17

.PHONY: install uninstall deb wheel tarball dist windows

# Installing. Under sudo there is no cargo, so `make` must have been run before.

install: $(if $(SUDO_USER),,build)
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(VENDORSDIR)"
	install -s -m 644 $(BUILT)/libgantry.so "$(DESTDIR)$(LIBDIR)"
	install -D -s $(BUILT)/gantry "$(DESTDIR)$(PREFIX)/bin/gantry"
	packaging/write-help $(COMMAND) "$(DESTDIR)$(PREFIX)/share"
	sed 's|^|$(LIBDIR)/|' packaging/gantry.icd > "$(DESTDIR)$(VENDORSDIR)/gantry.icd"
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@VENDORSDIR@|$(VENDORSDIR)|; s|@VERSION@|$(VERSION)|' \
		packaging/gantry.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/gantry.pc"

uninstall:
	rm -f "$(DESTDIR)$(LIBDIR)/libgantry.so" "$(DESTDIR)$(LIBDIR)/pkgconfig/gantry.pc" \
		"$(DESTDIR)$(VENDORSDIR)/gantry.icd" "$(DESTDIR)$(PREFIX)/bin/gantry"
	cd "$(DESTDIR)$(PREFIX)/share" && rm -f man/man1/gantry.1 man/man1/gantry-*.1 \
		bash-completion/completions/gantry fish/vendor_completions.d/gantry.fish \
		zsh/site-functions/_gantry

DEB := $(TARGET)/deb
DEB_FILE = $(DIST)/gantry-opencl-icd_$(VERSION)_$(shell dpkg --print-architecture).deb
WHEEL_FILE = $(DIST)/gantry_opencl-$(VERSION)-py3-none-$(PLATFORM).whl
TREE = gantry-$(VERSION)-linux-$(ARCH)
LIBC_VERSION = $(shell objdump -p $(BUILT)/libgantry.so $(BUILT)/gantry | \
	sed -n 's/.* GLIBC_\([0-9.]*\)$$/\1/p' | sort -V | tail -1)

deb: build
	rm -rf $(DEB)
	$(MAKE) install DESTDIR=$(DEB) PREFIX=/usr LIBDIR=/usr/lib/$$($(CC) -print-multiarch)/gantry
	packaging/finish-deb $(DEB) $(VERSION) $(LIBC_VERSION)
	mkdir -p $(DIST)
	dpkg-deb --root-owner-group -Zxz --build $(DEB) $(DIST)

wheel: $(VENV)/ready build
	packaging/write-help $(COMMAND) $(BUILT)/share
	WHEEL_FILES=$(BUILT) WHEEL_PLATFORM=$(PLATFORM) \
		$(VENV)/bin/hatchling build --target wheel --directory $(DIST)

# Nothing in it names a place, so it runs wherever it is unpacked.
tarball: build
	rm -rf $(TARGET)/$(TREE)
	install -D -t $(TARGET)/$(TREE)/bin $(BUILT)/gantry
	install -D -m 644 -t $(TARGET)/$(TREE)/lib $(BUILT)/libgantry.so
	install -D -m 644 -t $(TARGET)/$(TREE)/share/doc/gantry README.md CHANGELOG.md LICENSE-*
	cp -r docs $(TARGET)/$(TREE)/share/doc/gantry
	packaging/write-help $(COMMAND) $(TARGET)/$(TREE)/share
	mkdir -p $(DIST)
	tar --create --gzip --owner=0 --group=0 --file $(DIST)/$(TREE).tar.gz -C $(TARGET) $(TREE)

# Builds for other systems

CROSS_BUILD := --release --config 'profile.release.strip=true' --package gantry-icd --package gantry-cli
WINDOWS := $(TARGET)/windows
WINDOWS_BUILT := $(WINDOWS)/x86_64-pc-windows-gnu/release
portable = $(TARGET)/portable/$(1)-unknown-linux-gnu/release

windows:
	@scripts/need-packages gcc-mingw-w64-x86-64-win32
	scripts/cross-cargo build $(CROSS_BUILD) --target x86_64-pc-windows-gnu --target-dir $(WINDOWS)

# Zig's linker can take the symbols of any release of glibc, for any processor.
portable-%: $(TOOLS)/python/ready
	PATH="$(abspath $(TOOLS))/python/bin:$$PATH" scripts/cross-cargo zigbuild $(CROSS_BUILD) \
		--target $*-unknown-linux-gnu.$(OLDEST_GLIBC) --target-dir $(TARGET)/portable
	$(MAKE) tarball wheel BUILT=$(call portable,$*) ARCH=$* \
		PLATFORM=manylinux_$(subst .,_,$(OLDEST_GLIBC))_$*

$(TOOLS)/python/ready: packaging/requirements.txt | test-packages
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(TOOLS)/%/ready:
	$(from_conda_forge)

dist: $(VENV)/ready $(TOOLS)/rattler-build/ready windows
	rm -rf $(DIST)
	$(MAKE) portable-x86_64 portable-aarch64
	$(MAKE) deb BUILT=$(call portable,x86_64)
	$(MAKE) wheel BUILT=$(WINDOWS_BUILT) PLATFORM=win_amd64
	python3 -m zipfile --create $(DIST)/gantry-$(VERSION)-windows-x86_64.zip \
		$(addprefix $(WINDOWS_BUILT)/gantry.,dll exe) README.md CHANGELOG.md LICENSE-* docs
	$(VENV)/bin/hatchling build --target sdist --directory $(DIST)
	VERSION=$(VERSION) TREE="$(abspath $(TARGET)/$(TREE))" $(TOOLS)/rattler-build/bin/rattler-build \
		build --quiet --recipe packaging/recipe.yaml --test skip --output-dir $(TARGET)/conda
	cp $(TARGET)/conda/linux-64/gantry-opencl-$(VERSION)-*.conda $(DIST)
	cd $(DIST) && sha256sum gantry* > SHA256SUMS
