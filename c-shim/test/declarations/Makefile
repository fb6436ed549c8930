# Tests the shim's reading of configs, jars and options under ASan and UBSan.
SLURM_INCLUDE ?= /usr/include
BUILD ?= ../../target/test-declarations

SOURCES := $(addprefix ../../src/declarations/,declarations.c option_value.c) \
  $(addprefix ../../src/site/,config_scan.c jar.c plugins.c trust.c)
COMMON := $(addprefix ../../src/common/,fault.c settings.c system.c)
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard *_test.c))
FLAGS := -std=gnu11 -D_GNU_SOURCE -DSTEPFENCE_HOME='"."' -I../../src -I$(SLURM_INCLUDE) -g -O1 \
  -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test
test: $(TESTS)
	set -e; for test in $(abspath $^); do (cd $(BUILD) && $$test $(CURDIR)); done

$(BUILD)/%: %.c support.c support.h $(SOURCES) $(COMMON) $(wildcard ../../src/*/*.h)
	mkdir -p $(BUILD)
	$(CC) $(FLAGS) -o $@ $< support.c $(TESTED) $(COMMON) -pthread -ldl -lz

$(BUILD)/config_scan_test: TESTED = ../../src/site/config_scan.c
$(BUILD)/jar_test: TESTED = ../../src/site/jar.c
$(BUILD)/trust_test: TESTED = ../../src/site/trust.c
$(BUILD)/option_value_test: TESTED = ../../src/declarations/option_value.c
$(BUILD)/declarations_test: TESTED = $(SOURCES) -Wl,--wrap=jar_read_text,--wrap=usleep
