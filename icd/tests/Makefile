# Tests of the API through the real loader.
#   make -C icd/tests [ONLY='part of a name ...'] [LIBRARY=path/to/libgantry.so]
#                     [UNDER=valgrind] [PATIENCE=factor on the time limit]

TARGET := $(abspath ../../target)
LIBRARY ?= $(TARGET)/debug/libgantry.so
# The version of clang and llvm-spirv that makes SPIR-V.
LLVM ?= 15
SYSTEM ?= linux
BUILD := $(TARGET)/api-tests
# These test the loader of Linux, and its limits and masks.
LEFT_OUT_ON_windows := failures.c loader.c many_cpus.c
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(LEFT_OUT_ON_$(SYSTEM)),$(wildcard *.c)))
PROGRAM := $(BUILD)/tests$(if $(SYSTEM:linux=),.exe)
CFLAGS := -std=gnu11 -g -Wall -Wextra -Werror -pthread -DLLVM='"$(LLVM)"'

.PHONY: test
test: $(PROGRAM)
	echo $(abspath $(LIBRARY)) > $(BUILD)/gantry.icd
	OCL_ICD_VENDORS=$(BUILD)/gantry.icd TESTED_LIBRARY=$(abspath $(LIBRARY)) $(UNDER) $< $(ONLY)

$(PROGRAM): $(OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ -lOpenCL $(if $(SYSTEM:linux=),,-ldl) -lm

$(BUILD)/%.o: %.c $(wildcard *.h)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -c -o $@ $<
