#include "declarations/option_value.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

static struct value_problem problem;

static void row(char **fields) {
  struct value_type type = {fields[0],        strcmp(fields[1], "list") == 0,
                            atoll(fields[2]), atoll(fields[3]),
                            fields[4],        fields[5]};
  bool valid = option_value_is_valid(&type, fields[6], &problem);
  check_text(valid ? "valid" : problem.text, fields[7][0] == '=' ? "valid" : fields[7], fields[6]);
}

static void length_is_bounded(void) {
  static char value[16386];
  struct value_type type = {"bytes", false, 0, 0, "", ""};
  memset(value, 'a', 16384);
  CHECK(option_value_is_valid(&type, value, &problem));
  value[16384] = 'a';
  CHECK(!option_value_is_valid(&type, value, &problem));
  check_text(problem.text, "too long; a value has at most 16384 bytes", "a long value");
}

static void noise_is_valid_or_explained(void) {
  static const char *const kinds[] = {"size",   "long",     "enum",  "boolean",
                                      "string", "duration", "double"};
  static const char *const pieces[] = {"0",    "99999999", ".", ",", " ",  "-",
                                       "k",    "T",        "i", "B", "%s", "\xf0",
                                       "\x90", "none",     ":", "d", "e",  NULL};
  for (int i = 0; i < 100000; i++) {
    char value[128];
    pick_text(value, 1 + pick(sizeof value), pieces);
    struct value_type type = {kinds[pick(7)], pick(2), 1, 1LL << 60, "none", "k,t"};
    CHECK(option_value_is_valid(&type, value, &problem) == (problem.text[0] == '\0'));
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  for_each_row(argv[1], "values.tsv", row);
  length_is_bounded();
  noise_is_valid_or_explained();
}
