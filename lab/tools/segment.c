/* segment MIB: makes a SysV segment of shared memory, touches all of it, and leaves it behind. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

int main(int argc, char **argv) {
  if (argc != 2) errx(2, "usage: segment MIB");
  size_t bytes = strtoul(argv[1], NULL, 10) << 20;
  int id = shmget(IPC_PRIVATE, bytes, 0600);
  if (id < 0) err(1, "shmget");
  void *memory = shmat(id, NULL, 0);
  if (memory == (void *)-1) err(1, "shmat");
  memset(memory, 1, bytes);
  return 0;
}
