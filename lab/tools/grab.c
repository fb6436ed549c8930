/* grab [-r FILE] [-s MILLISECONDS] KIND MIB [SECONDS|FILE]
 *
 * Takes MIB of one kind of memory, holds it for SECONDS or until FILE exists, and prints
 * "grab MIB ok". It prints "grab MIB held" once it has it all.
 *   -r  once it has the memory, makes FILE a link to its own folder in /proc
 *   -s  sleeps this long after each MiB
 *
 * KIND is one of
 *   plain    touched pages
 *   locked   a file in /var/tmp that was not in the cache, under mlock
 *   tmpfs    a deleted file in /dev/shm, written and not mapped
 *   memfd    a memfd, written and not mapped
 *   tables   page tables
 *   pipes    data in pipes that nobody reads
 *   sockets  data in Unix sockets that nobody reads
 *   freed    touched pages, each MiB given back with MADV_FREE
 *   reused   the same, and then all of them touched again
 *   huge     pages from the machine's pool of huge pages
 */
#define _GNU_SOURCE
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MIB (1UL << 20)
#define PAGE 4096UL
/* One page of a page table maps this much. */
#define SPAN (PAGE / sizeof(long) * PAGE)

static const char *kind;
static char zeros[16 * PAGE];
static char *memory;
static int file = -1;

static int is(const char *name) { return strcmp(kind, name) == 0; }

static void map(size_t size, int protection, int flags) {
  memory = mmap(NULL, size, protection, flags | MAP_NORESERVE, file, 0);
  if (memory == MAP_FAILED) err(1, "cannot map %zu MiB", size / MIB);
  if (!is("plain") && !is("huge")) madvise(memory, size, MADV_NOHUGEPAGE);
}

static void lift(int resource) {
  struct rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
}

static void prepare(size_t size) {
  int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  if (is("locked")) {
    lift(RLIMIT_MEMLOCK);
    file = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
    if (file < 0 || ftruncate(file, (off_t)size) != 0) err(1, "cannot make a file");
    map(size, PROT_READ, MAP_SHARED);
  } else if (is("tmpfs") || is("memfd")) {
    file = is("memfd") ? memfd_create("grab", 0) : open("/dev/shm", O_TMPFILE | O_RDWR, 0600);
    if (file < 0) err(1, "cannot make a file");
  } else if (is("tables")) {
    map(size / PAGE * SPAN, PROT_READ, anonymous);
  } else if (is("pipes") || is("sockets")) {
    lift(RLIMIT_NOFILE);
  } else if (is("plain") || is("freed") || is("reused") || is("huge")) {
    map(size, PROT_READ | PROT_WRITE, anonymous | (is("huge") ? MAP_HUGETLB : 0));
  } else {
    errx(2, "unknown kind '%s'", kind);
  }
}

static void touch(size_t from, size_t to) {
  for (size_t at = from; at < to; at += PAGE) ((volatile char *)memory)[at] = 1;
}

/* Fills one more pipe or socket, and gives what it took. */
static size_t fill_channel(void) {
  int ends[2];
  if (is("pipes") ? pipe2(ends, O_NONBLOCK)
                  : socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
    err(1, "cannot open more %s", kind);
  size_t taken = 0;
  for (ssize_t count; (count = write(ends[1], zeros, sizeof zeros)) > 0;) taken += (size_t)count;
  close(ends[1]);
  return taken;
}

static void take_mib(size_t at) {
  static size_t in_channels;
  if (is("locked")) {
    if (mlock(memory + at, MIB) != 0) err(1, "cannot lock more than %zu MiB", at / MIB);
  } else if (is("tmpfs") || is("memfd")) {
    for (size_t done = 0; done < MIB; done += sizeof zeros)
      if (write(file, zeros, sizeof zeros) < 0) err(1, "cannot write");
  } else if (is("tables")) {
    for (size_t page = at / PAGE; page < (at + MIB) / PAGE; page++)
      (void)((volatile char *)memory)[page * SPAN];
  } else if (is("pipes") || is("sockets")) {
    while (in_channels < at + MIB) in_channels += fill_channel();
  } else {
    touch(at, at + MIB);
    if ((is("freed") || is("reused")) && madvise(memory + at, MIB, MADV_FREE) != 0)
      err(1, "cannot free");
  }
}

int main(int argc, char **argv) {
  const char *ready = NULL;
  int pause_ms = 0, option;
  while ((option = getopt(argc, argv, "r:s:")) != -1) {
    if (option == 'r') ready = optarg;
    if (option == 's') pause_ms = atoi(optarg);
    if (option == '?') return 2;
  }
  if (optind + 2 > argc) errx(2, "which kind, and how many MiB?");
  kind = argv[optind];
  size_t mib = strtoul(argv[optind + 1], NULL, 10);
  const char *until = optind + 2 < argc ? argv[optind + 2] : "0";

  prepare(mib * MIB);
  for (size_t at = 0; at < mib * MIB; at += MIB) {
    take_mib(at);
    if (pause_ms) usleep((useconds_t)pause_ms * 1000);
  }
  if (is("reused")) touch(0, mib * MIB);

  char self[32];
  snprintf(self, sizeof self, "/proc/%d", getpid());
  if (ready && symlink(self, ready) != 0) err(1, "cannot create %s", ready);
  dprintf(STDOUT_FILENO, "grab %zu held\n", mib);
  if (isdigit((unsigned char)until[0])) usleep((useconds_t)(atof(until) * 1e6));
  while (!isdigit((unsigned char)until[0]) && access(until, F_OK) != 0) usleep(200000);
  printf("grab %zu ok\n", mib);
  return 0;
}
