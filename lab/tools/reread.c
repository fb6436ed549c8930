/* reread FILE SECONDS
 *
 * Maps a file and reads random pages of it for SECONDS, as a database does. With 0 it reads every
 * page once, in order. It then prints "reread ok".
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096

int main(int argc, char **argv) {
  if (argc != 3) errx(2, "give a file and the seconds");
  int fd = open(argv[1], O_RDONLY);
  off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
  if (size < PAGE) err(1, "cannot read %s", argv[1]);
  volatile char *file = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0);
  if (file == MAP_FAILED) err(1, "cannot map %s", argv[1]);
  int seconds = atoi(argv[2]);
  for (off_t at = 0; seconds == 0 && at < size; at += PAGE) (void)file[at];
  for (time_t end = time(NULL) + seconds; time(NULL) < end;)
    (void)file[random() % (size / PAGE) * PAGE];
  puts("reread ok");
  return 0;
}
