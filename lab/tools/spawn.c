/* spawn N: forks up to N children at once, prints "spawned COUNT" and ends them.
 * spawn storm: four chains of processes, each of which forks its successor and exits, for ever. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void storm(void) {
  for (int chain = 0; chain < 4; chain++) {
    if (fork() != 0) continue;
    setsid();
    while (fork() <= 0) usleep(1000);
    _exit(0);
  }
  pause();
}

int main(int argc, char **argv) {
  if (argc != 2) errx(2, "usage: spawn N|storm");
  if (strcmp(argv[1], "storm") == 0) storm();

  int release[2], count = 0;
  if (pipe(release) != 0) err(1, "pipe");
  for (pid_t child; count < atoi(argv[1]) && (child = fork()) >= 0; count++) {
    if (child == 0) {
      char byte;
      close(release[1]);
      _exit((int)read(release[0], &byte, 1));
    }
  }
  close(release[1]);
  while (wait(NULL) > 0) continue;
  printf("spawned %d\n", count);
  return 0;
}
