#include "common/settings.h"

#include <stdio.h>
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
  const char *value, *config = "/etc/stepfence/plugin.conf";
  bool valid = true;
  for (; settings->first_rule < argc; settings->first_rule++) {
    const char *argument = argv[settings->first_rule];
    if ((value = value_of("host=", argument)))
      valid &= read_host(value, settings, fault);
    else if ((value = value_of("deadline=", argument)))
      valid &= read_deadline(value, settings, fault);
    else if ((value = value_of("jvm=", argument)))
      settings->jvm = value;
    else if ((value = value_of("config=", argument)))
      config = value;
    else
      break; /* The rules begin, and a plugin's own argument may have any name. */
  }
  snprintf(settings->config, PATH_MAX, "%.*s", (int)strcspn(config, "\r\n"), config);
  settings->service_wait_ms = settings->deadline_ms / 9;
  settings->service_return_ms = settings->deadline_ms * 5 / 9;
  settings->reading_ms = settings->exit_hook_ms = settings->deadline_ms / 3;
  return valid;
}
