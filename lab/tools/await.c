/* await FILE...: returns once all exist, or fails after five minutes. A shell loop around sleep
 * would keep an emulated guest busy. */
#include <err.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct stat ignored;
  int polls = 0;
  for (int i = 1; i < argc; i++) {
    while (lstat(argv[i], &ignored) != 0) {
      if (++polls > 3000) errx(1, "%s never appeared", argv[i]);
      usleep(100000);
    }
  }
  return 0;
}
