/* hog [-r FILE] [-c CHILDREN] [-p PASSES] [-u] [-v] MIB [SECONDS|FILE]
 *
 * Touches MIB of memory, holds it for SECONDS or until FILE exists, and prints "hog MIB ok".
 *   -r  once the memory is touched, makes FILE a link to its own folder in /proc
 *   -c  then forks children, which share the pages and hold them as long
 *   -p  touches every page this many times
 *   -u  maps the memory and leaves it untouched
 *   -v  prints "hog MIB held" once the memory is touched
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void hold(const char *until) {
  if (isdigit((unsigned char)until[0])) {
    usleep((useconds_t)(atof(until) * 1e6));
    return;
  }
  while (access(until, F_OK) != 0) usleep(200000);
}

int main(int argc, char **argv) {
  const char *ready = NULL;
  int children = 0, passes = 1, verbose = 0, option, status;
  while ((option = getopt(argc, argv, "r:c:p:uv")) != -1) {
    if (option == 'r') ready = optarg;
    if (option == 'c') children = atoi(optarg);
    if (option == 'p') passes = atoi(optarg);
    if (option == 'u') passes = 0;
    if (option == 'v') verbose = 1;
    if (option == '?') return 2;
  }
  if (optind == argc) errx(2, "how many MiB?");
  size_t mib = strtoul(argv[optind], NULL, 10), size = mib << 20;
  const char *until = optind + 1 < argc ? argv[optind + 1] : "0";

  volatile char *memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) err(1, "cannot map %zu MiB", mib);
  for (int pass = 1; pass <= passes; pass++)
    for (size_t at = 0; at < size; at += 4096) memory[at] = (char)pass;

  for (int i = 0; i < children; i++) {
    pid_t child = fork();
    if (child < 0) err(1, "cannot fork");
    if (child == 0) {
      hold(until);
      return 0;
    }
  }
  char self[32];
  snprintf(self, sizeof self, "/proc/%d", getpid());
  if (ready && symlink(self, ready) != 0) err(1, "cannot create %s", ready);
  if (verbose) dprintf(STDOUT_FILENO, "hog %zu held\n", mib);
  hold(until);
  while (wait(&status) > 0)
    if (status != 0) errx(1, "a child ended with status %d", status);
  printf("hog %zu ok\n", mib);
  return 0;
}
