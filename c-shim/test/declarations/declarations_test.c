/* Stands in for Slurm's option calls; the lab tests the same against the real ones. */
#include "declarations/declarations.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "site/reading.h"
#include "support.h"

#define HEADER "stepfence-plugin\t1\n"
#define NICE "option\tnice\tint\tone\t-20\t19\t\t\tN\tNice value\tP$O\toptional\t\t\n"
#define FLAG "option\tquiet\tflag\tone\t0\t0\t\t\t\tSay less\tP$O\tplain\t\t\n"
#define REPORT "option\treport\tboolean\tone\t0\t0\t\t\tyes|no\tReport\tF$O\toptional\t\t\n"

#define STAGE                                                                        \
  "option\tstage-in\tstring\tone\t0\t0\t\t\tTEXT\tStage\tP$O\toptional\t\t\tsbatch," \
  "salloc\t\tFirst\t\t\n"

const char built_in_declaration[] = HEADER "hook\tjobEpilog\n" REPORT;

static struct spank_option registered[8];
static int registered_count;
static spank_context_t context = S_CTX_LOCAL;
static char message[1024];

spank_context_t spank_context(void) { return context; }

static const char *allocator;

const char *slurm_client(void) {
  return context == S_CTX_ALLOCATOR ? allocator : context == S_CTX_LOCAL ? "srun" : "";
}

spank_err_t spank_option_register(spank_t spank, struct spank_option *option) {
  (void)spank;
  CHECK(registered_count < 8 && option->name && option->usage[0]);
  registered[registered_count++] = *option;
  return ESPANK_SUCCESS;
}

spank_err_t spank_option_getopt(spank_t spank, struct spank_option *option, char **value) {
  (void)spank;
  *value = "7";
  return strcmp(option->name, "nice") == 0 ? ESPANK_SUCCESS : ESPANK_ERROR;
}

spank_err_t spank_getenv(spank_t spank, const char *name, char *value, int size) {
  (void)spank;
  snprintf(value, (size_t)size, "of the job");
  bool set = strcmp(name, "SLURM_SPANK__SLURM_SPANK_OPTION_stepfence_stage_in") == 0;
  return context == S_CTX_REMOTE && set ? ESPANK_SUCCESS : ESPANK_ERROR;
}

void slurm_error(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
}

/* The linker puts this in front of jar_read_text. */
static int site_reads;
static bool site_hangs;
char *__real_jar_read_text(const char *path, const char *entry);

char *__wrap_jar_read_text(const char *path, const char *entry) {
  if (strstr(path, "/site.jar")) {
    site_reads++;
    while (site_hangs) {
      pause();
    }
  }
  return __real_jar_read_text(path, entry);
}

static struct fault fault;

static void write_site_jar(const char *declaration) {
  write_jar("site.jar", true, "",
            (const char *[]){"META-INF/services/org.stepfence.api.Plugin", "# licence\n\n P\r\n",
                             "META-INF/stepfence/P", declaration, NULL});
}

static bool load_site_jar(void) {
  char folder[PATH_MAX], rule[2 * PATH_MAX];
  CHECK(getcwd(folder, sizeof folder));
  snprintf(rule, sizeof rule, "Plugin=/absent.jar; Plugin=\"%s/site.jar\"", folder);
  char *deadline = site_hangs ? "deadline=3" : "deadline=3600";
  bool loaded = declarations_load(3, (char *[]){"config=absent", deadline, rule}, &fault);
  declarations_register_options(NULL);
  return loaded;
}

static void load(const char *declaration) {
  write_site_jar(declaration);
  CHECK(load_site_jar());
}

static int give(int index, const char *value, int remote) {
  return registered[index].cb(registered[index].val, value, remote);
}

static const char *given(void) {
  static char text[256];
  const struct given_option *options;
  size_t count = declarations_given_options(NULL, &options), used = 0;
  text[0] = '\0';
  for (size_t i = 0; i < count; i++) {
    used += (size_t)snprintf(text + used, sizeof text - used, "%s=%s;", options[i].name,
                             options[i].value);
  }
  return text;
}

static void hooks_are_known(void) {
  load(HEADER "hook\ttaskInitPrivileged\nlater\tkind of line\n");
  CHECK(declarations_site_has_hook("taskInitPrivileged") && !declarations_has_hook("taskInit"));
  CHECK(declarations_has_hook("jobEpilog") && !declarations_site_has_hook("jobEpilog"));
}

static void options_are_registered_once_and_kept(void) {
  load(HEADER NICE REPORT FLAG);
  CHECK(registered_count == 3);
  CHECK(registered[0].has_arg == 2 && registered[1].has_arg == 1 && registered[2].has_arg == 0);
  check_text(registered[1].usage, "Nice value", "help");
  check_text(given(), "", "nothing given");
  CHECK(!give(0, "(null)", 0) && !give(1, "1", 0) && !give(1, "2", 0) && !give(2, NULL, 0));
  check_text(given(), "report=;nice=2;quiet=;", "the last value wins");
}

static void a_client_rejects_what_a_node_passes_on(void) {
  load(HEADER NICE);
  CHECK(give(1, "%n\033[2J", 0) == -1);
  check_text(message, "stepfence: invalid --nice='%n\\x1b[2J': write a whole number from -20 to 19",
             "the message");
  CHECK(give(1, "99", 1) == 0);
  check_text(given(), "nice=99;", "on the node");
}

static void the_prolog_asks_slurm(void) {
  load(HEADER NICE);
  context = S_CTX_JOB_SCRIPT;
  check_text(given(), "nice=7;", "in the prolog");
}

static void load_in(const char *command) {
  context = S_CTX_ALLOCATOR;
  allocator = command;
  load(HEADER STAGE);
}

static void a_command_has_its_own_help(void) {
  load_in("sbatch");
  check_text(registered[1].usage, "First", "sbatch's help");
}

static void other_commands_have_the_common_help(void) {
  load_in("salloc");
  check_text(registered[1].usage, "Stage", "salloc's help");
}

static void a_command_lacks_the_options_of_others(void) {
  load_in("scrontab");
  CHECK(registered_count == 1);
}

static void srun_inherits_an_option_that_it_lacks(void) {
  setenv("SLURM_SPANK__SLURM_SPANK_OPTION_stepfence_stage_in", "/data", 1);
  load(HEADER STAGE);
  CHECK(registered_count == 1);
  check_text(given(), "stage-in=/data;", "in srun");
}

static void a_node_takes_the_options_of_every_command(void) {
  context = S_CTX_REMOTE;
  load(HEADER STAGE);
  CHECK(registered_count == 2);
  check_text(given(), "stage-in=of the job;", "in a step");
}

static void another_version_is_left_out(void) {
  load("stepfence-plugin\t2\nhook\tinit\n" NICE);
  CHECK(registered_count == 1 && !declarations_has_hook("init"));
}

static void damage_spares_the_built_in_options(void) {
  char text[] = HEADER NICE FLAG;
  for (int i = 0; i < 4; i++) {
    text[strlen(HEADER) + pick(strlen(NICE FLAG))] = "\t\n9,"[pick(5)];
  }
  load(text);
  check_text(registered[0].name, "report", text);
  for (int i = 0; i < registered_count; i++) {
    give(i, "1,2", 0);
  }
}

static void root_parses_no_jar_that_others_can_write(void) {
  write_site_jar(HEADER "hook\tinit\n");
  CHECK(chmod("site.jar", 0666) == 0 && load_site_jar() && unlink("site.jar") == 0);
  bool is_root = geteuid() == 0;
  CHECK((site_reads == 0) == is_root && declarations_has_hook("init") != is_root);
}

/* The linker puts this in place of usleep, so a copy ends while the shim waits, and not by luck. */
static bool copying;
int __wrap_usleep(useconds_t time) {
  (void)time;
  if (copying) write_site_jar(HEADER "hook\tinit\n");
  return 0;
}

static void a_jar_that_is_being_copied_is_waited_for(void) {
  write_file("site.jar", "PK", 2);
  copying = true;
  CHECK(load_site_jar() && declarations_site_has_hook("init"));
}

static void so_is_one_that_install_has_just_removed(void) {
  copying = unlink("site.jar") == 0;
  CHECK(load_site_jar() && declarations_site_has_hook("init"));
}

static void a_jar_that_hangs_is_named_after_the_deadline(void) {
  alarm(20);
  write_site_jar(HEADER NICE);
  site_hangs = true;
  CHECK(!load_site_jar());
  CHECK(fault.verdict == VERDICT_JOB_FAULT && strstr(fault.text, "/site.jar"));
  check_text(registered[0].name, "report", "the built-in plugin's option");
  fault = (struct fault){0};
  CHECK(!declarations_load(0, NULL, &fault) && strstr(fault.text, "/site.jar"));
}

/* Declarations are loaded once in a process. */
static void run(void (*test)(void)) {
  int status;
  if (fork() == 0) {
    test();
    exit(0);
  }
  CHECK(wait(&status) > 0 && status == 0);
  pick(2);
}

int main(void) {
  /* The checkout may well be in folders that root does not trust. */
  char folder[] = "/tmp/stepfence-test.XXXXXX";
  umask(022);
  CHECK(mkdtemp(folder) && chdir(folder) == 0);
  run(hooks_are_known);
  run(options_are_registered_once_and_kept);
  run(a_client_rejects_what_a_node_passes_on);
  run(the_prolog_asks_slurm);
  run(a_command_has_its_own_help);
  run(other_commands_have_the_common_help);
  run(a_command_lacks_the_options_of_others);
  run(srun_inherits_an_option_that_it_lacks);
  run(a_node_takes_the_options_of_every_command);
  run(another_version_is_left_out);
  run(root_parses_no_jar_that_others_can_write);
  run(a_jar_that_is_being_copied_is_waited_for);
  run(so_is_one_that_install_has_just_removed);
  run(a_jar_that_hangs_is_named_after_the_deadline);
  for (int i = 0; i < 200; i++) {
    run(damage_spares_the_built_in_options);
  }
  CHECK(!unlink("site.jar") && !rmdir(folder));
  puts("declarations: passed");
}
