# Builds spank_stepfence.so for the Slurm whose headers are in $(SLURM_INCLUDE)/slurm.

SLURM_INCLUDE ?= /usr/include
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
STEPFENCE_HOME ?= /usr/lib/stepfence
BUILD ?= target
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong

SOURCES := $(wildcard src/*.c)
HEADERS := $(wildcard src/*.h)
COMMON := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Werror -Isrc -I$(SLURM_INCLUDE) \
	-isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
INSTALLED := -DSTEPFENCE_HOME='"$(STEPFENCE_HOME)"'
LIBRARIES := -pthread -ldl -lz

# nodelete: Slurm unloads its plugins after the exit hook, while our threads may still run.
$(BUILD)/spank_stepfence.so: $(SOURCES) $(HEADERS) exports.map Makefile
	mkdir -p $(@D)
	$(CC) $(COMMON) $(INSTALLED) $(CPPFLAGS) $(CFLAGS) -fPIC -shared -o $@ $(SOURCES) \
		-Wl,--version-script=exports.map -Wl,-z,nodelete -Wl,-z,relro $(LDFLAGS) $(LIBRARIES)

.PHONY: test lint
test:
	$(MAKE) -C test/declarations

lint:
	clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
