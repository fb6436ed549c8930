/*
 * find-java [JAVA]: prints the Java home that the shim would use, its release, the path of its CDS
 * archive and the shim's class path, a line each. The command, make-cds and `stepfence check` ask
 * this program, so that they all follow the shim's own rule.
 */
#include <stdarg.h>
#include <stdio.h>

#include "jvm/jvm.h"

/* In place of fault.c, which needs Slurm. */
bool set_fault(enum verdict verdict, struct fault *fault, const char *format, ...) {
  fault->verdict = verdict;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->text, sizeof fault->text, format, arguments);
  va_end(arguments);
  return false;
}

int main(int argc, char **argv) {
  struct jvm jvm;
  struct fault fault;
  if (!jvm_find(argc > 1 ? argv[1] : NULL, &jvm, &fault)) {
    fprintf(stderr, "%s\n", fault.text);
    return 1;
  }
  printf("%s\n%d\n%s\n%s\n", jvm.home, jvm.release, jvm.archive, JVM_CLASS_PATH);
  return 0;
}
