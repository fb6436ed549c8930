# Builds spank_stepfence.so for the Slurm whose headers are in $(SLURM_INCLUDE)/slurm, and find-java.

SLURM_INCLUDE ?= /usr/include
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
STEPFENCE_HOME ?= /usr/lib/stepfence
BUILD ?= target
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong

SOURCES := $(wildcard src/*/*.c)
HEADERS := $(wildcard src/*/*.h)
COMMON := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Werror -Isrc -I$(SLURM_INCLUDE) \
	-isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
INSTALLED := -DSTEPFENCE_HOME='"$(STEPFENCE_HOME)"'
LIBRARIES := -pthread -ldl

all: $(BUILD)/spank_stepfence.so $(BUILD)/find-java

# nodelete: Slurm unloads its plugins after the exit hook, while our threads may still run.
$(BUILD)/spank_stepfence.so: $(SOURCES) $(HEADERS) src/declarations/built-in.declaration \
		exports.map Makefile
	mkdir -p $(@D)
	$(CC) $(COMMON) $(INSTALLED) $(CPPFLAGS) $(CFLAGS) -fPIC -shared -o $@ $(SOURCES) \
		-Wl,--version-script=exports.map -Wl,-z,nodelete -Wl,-z,relro $(LDFLAGS) $(LIBRARIES)

$(BUILD)/find-java: find-java.c src/jvm/jvm.c $(HEADERS) Makefile
	mkdir -p $(@D)
	$(CC) $(COMMON) $(INSTALLED) $(CPPFLAGS) $(CFLAGS) -fPIE -pie -o $@ find-java.c src/jvm/jvm.c \
		-Wl,-z,relro,-z,now $(LDFLAGS)

# The hooks themselves and the calls to the controller are tested on real Slurm, in lab/.
UNTESTED := $(filter-out %/slots.c,$(wildcard src/hooks/*.c)) %/controller.c %/job_record.c \
	src/declarations/% $(addprefix src/site/,jar.c job_hooks.c node.c plugins.c trust.c)
TESTED := $(filter-out $(UNTESTED),$(SOURCES)) test/support.c
TESTS := $(patsubst test/%.c,$(BUILD)/test/%,$(wildcard test/*_test.c))
SANITIZED := $(COMMON) $(INSTALLED) -DSTATE_DIR='"."' -DSYSTEM_ROOT='"."' -g -O1 \
	-Wno-unused-parameter -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all test fuzz lint
.SECONDARY:

test: all $(TESTS)
	set -e; cd $(BUILD)/test; for test in $(notdir $(TESTS)); do ./$$test; done
	$(MAKE) -C test/declarations

fuzz: $(BUILD)/test/fuzz_test
	FUZZ_ROUNDS=$${FUZZ_ROUNDS:-5000000} $<

$(BUILD)/test/%_test: $(BUILD)/sanitized/test/%_test.o $(TESTED:%.c=$(BUILD)/sanitized/%.o)
	mkdir -p $(@D)
	$(CC) $(SANITIZED) -rdynamic -o $@ $^ $(LIBRARIES)

$(BUILD)/sanitized/%.o: %.c $(HEADERS) test/support.h Makefile
	mkdir -p $(@D)
	$(CC) $(SANITIZED) -c -o $@ $<

lint: $(SOURCES:src/%.c=$(BUILD)/analysed/%.o)
	clang-format --dry-run --Werror find-java.c $(SOURCES) $(HEADERS) test/*.[ch] test/*/*.[ch]

$(BUILD)/analysed/%.o: src/%.c $(HEADERS) Makefile
	mkdir -p $(@D)
	gcc $(COMMON) $(INSTALLED) -O2 -fanalyzer -c -o $@ $<
