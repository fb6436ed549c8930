#include "link/outage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define OUTAGE_FILE STATE_DIR "/service.lost"

void outage_begin(void) {
  int fd = open(OUTAGE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (fd < 0) return;
  futimens(fd, NULL);
  close(fd);
}

bool outage_is_recent(const struct settings *settings) {
  struct stat file;
  return stat(OUTAGE_FILE, &file) == 0 &&
         labs(time(NULL) - file.st_mtime) * 1000 < service_return_ms(settings);
}
