/* Feeds mutated messages to all that decodes. FUZZ_ROUNDS and FUZZ_SEED choose the run. */
#include <sched.h>
#include <sys/resource.h>

#include "actions/actions.h"
#include "hooks/slots.h"
#include "link/link_state.h"
#include "support.h"

/* A mutated action must not change this process. */
int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) { return 0; }
int setpriority(__priority_which_t which, id_t who, int nice) { return 0; }
int unshare(int flags) { return -1; }
int chdir(const char *path) { return 0; }
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *mask) { return 0; }
int sched_setscheduler(pid_t pid, int policy, const struct sched_param *priority) { return 0; }

static struct buffer every_action(void) {
  struct buffer out = {0};
  put_number(&out, ACTION_SET);
  put_string(&out, "NAME");
  put_string(&out, "value");
  put_number(&out, ACTION_UNSET_CONTROL);
  put_string(&out, "NAME");
  put_number(&out, ACTION_PRIORITY);
  put_number(&out, 5);
  put_number(&out, ACTION_RLIMIT);
  put_string(&out, "NOFILE");
  put_number(&out, 64);
  put_number(&out, -1);
  put_number(&out, ACTION_PREPEND_ARGV);
  put_strings(&out, (const char *[]){"a", "b"}, 2);
  put_number(&out, ACTION_DIRECTORY);
  put_string(&out, "cannot");
  put_string(&out, "/");
  put_number(&out, ACTION_AFFINITY);
  put_string(&out, "cannot");
  put_number(&out, 1);
  put_number(&out, 3);
  put_number(&out, ACTION_SCHEDULER);
  put_string(&out, "cannot");
  put_number(&out, SCHED_BATCH);
  put_number(&out, 0);
  put_number(&out, ACTION_PRINT);
  put_string(&out, "one\ntwo");
  return out;
}

static void add_frame(struct buffer *stream, enum message type, struct buffer *body) {
  put_frame(stream, type, body);
  buffer_free(body);
}

static struct buffer valid_stream(void) {
  struct buffer stream = {0}, body = {0}, tasks = {0}, actions = every_action();
  put_number(&body, LEVEL_INFO);
  put_string(&body, "a line");
  add_frame(&stream, MESSAGE_LOG, &body);
  put_number(&body, 1);
  put_number(&body, QUESTION_CONTROL_VARIABLE);
  put_string(&body, "NAME");
  add_frame(&stream, MESSAGE_ASK, &body);
  put_number(&tasks, 0);
  put_number(&tasks, STAGE_USER);
  put_blob(&tasks, &actions);
  actions = every_action();
  put_number(&body, 0);
  put_number(&body, VERDICT_OK);
  put_string(&body, "");
  put_blob(&body, &actions);
  put_blob(&body, &tasks);
  add_frame(&stream, MESSAGE_REPLY, &body);
  return stream;
}

/* Whether it held a reply whose actions all ran. */
static bool decode(struct reader stream) {
  struct fault fault;
  struct reply reply = {0};
  struct call call = {.reply = &reply, .fault = &fault, .sent = true};
  unsigned type;
  struct reader body;
  pthread_mutex_lock(&the_link.lock);
  buffer_free(&the_link.outbox);
  the_link.call = &call;
  pthread_mutex_unlock(&the_link.lock);
  while (get_frame(&stream, &type, &body) == FRAME_WHOLE && link_receive(type, &body)) {
  }
  the_link.call = NULL;
  bool ran = call.succeeded && actions_run(NULL, reply.actions, &fault) &&
             actions_run(NULL, actions_of_task(reply.task_actions, 0, STAGE_USER), &fault);
  buffer_free(&reply.storage);
  return ran;
}

static long setting(const char *name, long otherwise) {
  return getenv(name) ? atol(getenv(name)) : otherwise;
}

int main(void) {
  static const unsigned char edges[] = {0, 1, 7, 0x7f, 0x80, 0xff};
  long rounds = setting("FUZZ_ROUNDS", 20000), accepted = 0;
  srandom((unsigned)setting("FUZZ_SEED", 1));
  struct buffer valid = valid_stream();
  CHECK(decode(reader_of(&valid)));
  for (long round = 0; round < rounds; round++) {
    size_t length = random() % 8 ? valid.length : 1 + (size_t)random() % valid.length;
    /* Of exactly that size, so that ASan sees a read of one byte too many. */
    unsigned char *bytes = memcpy(malloc(length), valid.bytes, length);
    for (long changes = 1 + random() % 3; changes > 0; changes--)
      bytes[(size_t)random() % length] = random() % 2 ? edges[random() % 6] : random() & 0xff;
    accepted += decode((struct reader){bytes, length, false});
    free(bytes);
  }
  CHECK(accepted > 0 && accepted < rounds);
  buffer_free(&valid);
}
