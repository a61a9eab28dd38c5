# Tests of the API through the real loader.
#   make -C icd/tests [ONLY='part of a name ...'] [LIBRARY=path/to/libgantry.so]
#                     [UNDER=valgrind] [PATIENCE=factor on the time limit]

TARGET := $(abspath ../../target)
LIBRARY ?= $(TARGET)/debug/libgantry.so
# The version of clang and llvm-spirv that makes SPIR-V.
LLVM ?= 15
BUILD := $(TARGET)/api-tests
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard *.c))
CFLAGS := -std=gnu11 -g -Wall -Wextra -Werror -pthread -DLLVM='"$(LLVM)"'

.PHONY: test
test: $(BUILD)/tests
	echo $(abspath $(LIBRARY)) > $(BUILD)/gantry.icd
	OCL_ICD_VENDORS=$(BUILD)/gantry.icd TESTED_LIBRARY=$(abspath $(LIBRARY)) $(UNDER) $< $(ONLY)

$(BUILD)/tests: $(OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ -lOpenCL -ldl -lm

$(BUILD)/%.o: %.c $(wildcard *.h)
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -c -o $@ $<
