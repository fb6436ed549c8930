#include "common/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/system.h"

#define DEFAULT_DEADLINE_S 45
#define LONGEST_DEADLINE_S 3600

static const char *value_of(const char *key, const char *argument) {
  return strncasecmp(argument, key, strlen(key)) == 0 ? argument + strlen(key) : NULL;
}

static bool read_host(const char *value, struct settings *settings, struct fault *fault) {
  static const char *const names[] = {
      [HOST_AUTO] = "auto", [HOST_EMBEDDED] = "embedded", [HOST_SERVICE] = "service"};
  for (size_t i = 0; i < COUNT(names); i++) {
    if (strcasecmp(value, names[i]) == 0) {
      settings->host = (enum host_choice)i;
      return true;
    }
  }
  return node_fault(fault, "plugstack.conf: host=%s is unknown; write auto, embedded or service",
                    value);
}

static bool read_deadline(const char *value, struct settings *settings, struct fault *fault) {
  char *end;
  long seconds = strtol(value, &end, 10);
  if (*end || seconds < 1 || seconds > LONGEST_DEADLINE_S)
    return node_fault(fault, "plugstack.conf: deadline=%s is no time; write seconds from 1 to %d",
                      value, LONGEST_DEADLINE_S);
  settings->deadline_ms = seconds * 1000;
  return true;
}

bool settings_read(int argc, char **argv, struct settings *settings, struct fault *fault) {
  *settings =
      (struct settings){.deadline_ms = DEFAULT_DEADLINE_S * 1000, .argc = argc, .argv = argv};
  for (int i = 0; i < argc; i++) {
    const char *value;
    if ((value = value_of("host=", argv[i]))) {
      if (!read_host(value, settings, fault)) return false;
    } else if ((value = value_of("deadline=", argv[i]))) {
      if (!read_deadline(value, settings, fault)) return false;
    } else if ((value = value_of("jvm=", argv[i]))) {
      settings->jvm = value;
    } else if (!value_of("config=", argv[i])) {
      break; /* The rules begin, and a plugin's own argument may have any name. */
    }
  }
  return true;
}
