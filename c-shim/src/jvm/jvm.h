/* Finds a JVM, and starts it with its end of the socket as standard input. */
#pragma once

#include <limits.h>

#include "common/fault.h"

#define JVM_MAIN_CLASS "org/stepfence/bridge/host/OwnJvm"
#define JVM_LIB STEPFENCE_HOME "/lib/"
/* The search for the built-in plugin's declaration opens each jar up to its own. */
#define JVM_CLASS_PATH                                                                          \
  JVM_LIB "cgroup-proctrack.jar:" JVM_LIB "spank-bridge.jar:" JVM_LIB "plugin-api.jar:" JVM_LIB \
          "slf4j-api.jar:" JVM_LIB "accounting.jar:" JVM_LIB "gson.jar:" JVM_LIB "jna.jar"
#define MOST_JVM_OPTIONS 40

struct jvm {
  char home[PATH_MAX];
  int release;
  /* Where its CDS archive belongs. The file may be missing. */
  const char *archive;
  char archive_option[PATH_MAX + 64];
  /* Ends with NULL. */
  const char *options[MOST_JVM_OPTIONS];
};

/* `wanted` is a Java home, its bin/java or its libjvm.so; NULL for the system's. */
bool jvm_find(const char *wanted, struct jvm *jvm, struct fault *fault);

/* For a config of thousands of lines, whose parsing pays for a compiler and a larger heap. */
void jvm_tune_for_large_config(struct jvm *jvm);

/* In both, `output` takes what the JVM itself prints. The caller still closes both descriptors. */

/* On a thread of this process, which can be done only once. */
bool jvm_embed(const struct jvm *jvm, int socket, int output, struct fault *fault);
/* In a process that is no child of this one; with `leave_job`, outside Slurm's job cgroups. */
bool jvm_spawn(const struct jvm *jvm, int socket, int output, bool leave_job, struct fault *fault);

/*
 * Without the node service, nothing of ours would outlive a slurmstepd that is killed. So this
 * leaves a shell that waits for this process to end, and then sweeps. Only the first call counts.
 */
void sweep_after_start(void);
/* Tells that shell that the step has cleaned up after itself. */
void sweep_after_dismiss(void);
