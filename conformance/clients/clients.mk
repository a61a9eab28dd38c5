# What each client needs: Debian's packages, PyPI's, and files that are made here.

CLIENT_FILES := $(TARGET)/clients

DEBIAN_boost-compute := g++ libboost-dev
FILES_boost-compute := use_boost_compute
DEBIAN_clblast := clblast-tests
DEBIAN_clblast-suite := clblast-tests
PYPI_clesperanto := pyclesperanto==0.25.1 scipy
DEBIAN_clfft := clfft-client
DEBIAN_clpeak := clpeak
PYPI_dask := distributed==2026.11.0
DEBIAN_fast := libgl1 libglib2.0-0 libgomp1 libopengl0 libusb-1.0-0
PYPI_fast := pyfast==4.18.0 scipy
DEBIAN_ffmpeg := ffmpeg
DEBIAN_gegl := gegl
DEBIAN_hashcat := hashcat
PYPI_mcx := pmcxcl==0.7.5
DEBIAN_mpi := libopenmpi-dev openmpi-bin
FILES_mpi := collatz_mpi
DEBIAN_opencv := python3-opencv
DEBIAN_opencv-gpu := python3-opencv
PYPI_openmm := openmm==8.6.1
PYPI_pyopencl-suite := pytest
FILES_pyopencl-suite := pyopencl-source
PYPI_reikna := reikna==0.9.0
PYPI_silx := silx==3.1.3 scipy
DEBIAN_ufo := libufo-bin ufo-filters
DEBIAN_viennacl := g++ libviennacl-dev
FILES_viennacl := use_viennacl
PYPI_xsuite := xobjects==0.8.0 xtrack==0.120.0

CLIENTS ?= $(basename $(notdir $(wildcard conformance/clients/*.sh)))
needed = $(sort $(foreach client,$(CLIENTS),$($(1)_$(client))))
RUN_CLIENTS := PATH="$(abspath $(CLIENT_FILES)):$(abspath $(VENV))/bin:$$PATH" \
	CLIENT_FILES="$(abspath $(CLIENT_FILES))" conformance/run

.PHONY: clients checked-clients bench-clients client-packages client-files

clients: build client-files
	$(ON_GANTRY) $(RUN_CLIENTS) $(addprefix clients/,$(CLIENTS))

# The whole suites are left out: they make invalid calls on purpose.
checked-clients: build client-files
	$(ON_GANTRY) GANTRY_CHECK_SUPPRESSIONS="$(abspath conformance/clients/faults.txt)" \
		$(RUN_CLIENTS) $(addprefix checked/clients/,$(filter-out %-suite,$(CLIENTS)))

# A peer's failure is a result like any other. Intel's runtime loads only with its own libraries.
INTEL = $(abspath $(PEERS))/intel-opencl-rt
time_clients = $(RUN_CLIENTS) $(addprefix clients/,$(CLIENTS)) \
	--without '*-suite' --any-driver --jobs 1 --output $(CLIENT_FILES)/$(1)

bench-clients: build client-files $(PEERS)/pocl/ready $(PEERS)/intel-opencl-rt/ready
	$(ON_GANTRY) $(call time_clients,gantry)
	-OCL_ICD_VENDORS=$(PEERS)/pocl/etc/OpenCL/vendors $(call time_clients,pocl)
	-OCL_ICD_VENDORS=$(INTEL)/etc/OpenCL/vendors \
		LD_PRELOAD=$(INTEL)/lib/libstdc++.so.6:$(INTEL)/lib/libtbb.so.12 $(call time_clients,intel)
	cd $(CLIENT_FILES) && grep . */results.jsonl | sort --key 2,2

client-packages: $(VENV)/ready
	@mkdir -p $(CLIENT_FILES)
	@scripts/need-packages $(call needed,DEBIAN)
	$(PIP) install --requirement scripts/requirements.txt $(patsubst %,'%',$(call needed,PYPI))

client-files: client-packages $(addprefix $(CLIENT_FILES)/,$(call needed,FILES))

$(CLIENT_FILES)/%: conformance/clients/%.cpp | client-packages
	$(CXX) -o $@ $< -lOpenCL

$(CLIENT_FILES)/collatz_mpi: examples/cluster/collatz_mpi.c examples/setup.h | client-packages
	mpicc $(CFLAGS) -o $@ $< -lOpenCL

# PyOpenCL's tests are only in its source package.
$(CLIENT_FILES)/pyopencl-source: scripts/requirements.txt | client-packages
	rm -rf $@ && mkdir $@
	$(PIP) download --no-deps --no-binary pyopencl --dest $@ --constraint $< pyopencl
	tar -x -f $@/*.tar.gz -C $@ --strip-components 1
