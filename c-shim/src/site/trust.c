#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "site/reading.h"

#define MOST_LINKS 40

static bool is_guarded(const struct stat *file) {
  bool exempt = S_ISLNK(file->st_mode) || (S_ISDIR(file->st_mode) && (file->st_mode & S_ISVTX));
  return (file->st_uid == 0 || file->st_uid == geteuid()) &&
         (exempt || !(file->st_mode & (S_IWGRP | S_IWOTH)));
}

/* From the top down, so that nobody else can replace what has been checked. */
static bool walk(const char *path, int *links) {
  char part[PATH_MAX], target[PATH_MAX];
  size_t length = strlen(path);
  if (length >= sizeof part) return false;
  for (size_t end = 1; end <= length; end++) {
    if (end > 1 && end < length && path[end] != '/') continue;
    struct stat file;
    snprintf(part, sizeof part, "%.*s", (int)end, path);
    if (lstat(part, &file) != 0 || !is_guarded(&file)) return false;
    if (!S_ISLNK(file.st_mode)) continue;
    ssize_t size = readlink(part, target, sizeof target - 1);
    if (size <= 0 || ++*links > MOST_LINKS) return false;
    char *name = target[0] == '/' ? part : strrchr(part, '/') + 1;
    size_t room = sizeof part - (size_t)(name - part);
    if ((size_t)snprintf(name, room, "%.*s", (int)size, target) >= room || !walk(part, links))
      return false;
  }
  return true;
}

bool is_trusted(const char *path) { return path[0] == '/' && walk(path, &(int){0}); }
