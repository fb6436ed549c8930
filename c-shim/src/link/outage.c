#include "link/outage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define OUTAGE_FILE STATE_DIR "/service.lost"

static int open_file(int flags) { return open(OUTAGE_FILE, flags | O_CLOEXEC | O_NOFOLLOW, 0600); }

void outage_begin(void) {
  int fd = open_file(O_WRONLY | O_CREAT);
  if (fd < 0) return;
  futimens(fd, NULL);
  close(fd);
}

bool outage_is_recent(const struct settings *settings) {
  struct stat file;
  return stat(OUTAGE_FILE, &file) == 0 &&
         labs(time(NULL) - file.st_mtime) * 1000 < service_return_ms(settings);
}

bool outage_take_turn(int *turn) {
  int fd = open_file(O_RDONLY);
  bool taken = fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  if (taken)
    *turn = fd;
  else
    close(fd);
  return taken;
}
