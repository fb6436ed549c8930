/* Text for a user whose reader has stopped. */
#include <fcntl.h>
#include <unistd.h>

#include "requests/requests.h"
#include "support.h"

static size_t fill(int pipe) {
  size_t filled = 0;
  fcntl(pipe, F_SETFL, O_NONBLOCK);
  while (write(pipe, "x", 1) == 1) filled++;
  fcntl(pipe, F_SETFL, 0);
  return filled;
}

int main(void) {
  static char text[1 << 21];
  int ends[2], own_stderr = dup(STDERR_FILENO);
  alarm(300);
  CHECK(pipe(ends) == 0);
  size_t filled = fill(ends[1]), length = 0;
  dup2(ends[1], STDERR_FILENO);
  close(ends[1]);

  /* Nothing is read until these have returned, and Slurm has closed the step's stderr. */
  output_tell("one %n\ntwo");
  output_tell("three");
  output_await();
  dup2(own_stderr, STDERR_FILENO);

  for (ssize_t got; (got = read(ends[0], text + length, sizeof text - 1 - length)) > 0;)
    length += (size_t)got;
  CHECK(strcmp(text + filled, "stepfence: one %n\nstepfence: two\nstepfence: three\n") == 0);
  CHECK(strstr(slurm_calls(), "info stepfence: three\n"));
}
