/* The link against a scripted node service, which dies or falls silent in the middle of a hook. */
#include "link/link.h"

#include <semaphore.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/system.h"
#include "link/host.h"
#include "support.h"

#define LONG_ENOUGH_MS 60000

static int listener;
static struct buffer received;
static sem_t resumed, started;

/* The body stays valid until the next call. */
static struct reader expect(int shim, enum message wanted) {
  unsigned type;
  struct reader stream, body;
  buffer_free(&received);
  do {
    unsigned char byte;
    CHECK(read(shim, &byte, 1) == 1);
    put_raw(&received, &byte, 1);
    stream = reader_of(&received);
  } while (get_frame(&stream, &type, &body) != FRAME_WHOLE);
  CHECK(type == wanted);
  return body;
}

static void say(int shim, enum message type, struct buffer body) {
  struct buffer frame = {0};
  put_frame(&frame, type, &body);
  CHECK(write(shim, frame.bytes, frame.length) == (ssize_t)frame.length);
  buffer_free(&frame);
  buffer_free(&body);
}

static int accept_shim(void) {
  int shim = accept(listener, NULL, NULL);
  expect(shim, MESSAGE_HELLO);
  CHECK(send_hello(shim));
  expect(shim, MESSAGE_OPEN);
  return shim;
}

static int64_t expect_hook(int shim, const char *name) {
  struct reader hook = expect(shim, MESSAGE_HOOK);
  int64_t sequence = get_number(&hook);
  CHECK(get_number(&hook) > 0 && strcmp(get_string(&hook), name) == 0);
  return sequence;
}

static void reply(int shim, int64_t sequence, enum verdict verdict, const char *message) {
  say(shim, MESSAGE_REPLY, reply_body(sequence, verdict, message, &(struct buffer){0}));
}

static void await_close(int shim) {
  char byte;
  CHECK(read(shim, &byte, 1) == 0);
  close(shim);
}

static struct buffer named(const char *name) {
  struct buffer hook = {0};
  put_string(&hook, name);
  return hook;
}

static struct fault call(const char *name, int64_t wait_ms) {
  struct buffer hook = named(name);
  struct fault fault = {VERDICT_OK, ""};
  struct reply got;
  CHECK(link_call(&hook, now_ms() + wait_ms, &got, &fault) == (fault.verdict == VERDICT_OK));
  buffer_free(&got.storage);
  buffer_free(&hook);
  return fault;
}

static void play(char *host, void *(*service)(void *), void (*shim)(void)) {
  unlink(STATE_DIR "/service.lost");
  struct settings settings = settings_of(host, "deadline=540");
  settings.jvm = "/no/jvm";
  struct buffer facts = named("facts"), opening = {0};
  put_frame(&opening, MESSAGE_OPEN, &facts);
  buffer_free(&facts);
  struct fault fault;
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, service, NULL) == 0);
  slurm_calls();
  CHECK(link_start(&settings, CONTEXT_REMOTE, opening, &fault));
  shim();
  link_stop();
  pthread_join(thread, NULL);
}

static void *service_that_talks(void *unused) {
  int shim = accept_shim();
  int64_t sequence = expect_hook(shim, "init");
  struct buffer question = {0};
  put_number(&question, 7);
  put_number(&question, QUESTION_JOB_RECORD);
  put_string(&question, "");
  say(shim, MESSAGE_ASK, question);
  struct reader answer = expect(shim, MESSAGE_ANSWER);
  CHECK(get_number(&answer) == 7 && strcmp(get_string(&answer), "it is down") == 0);
  reply(shim, sequence + 1, VERDICT_OK, "");
  struct buffer line = {0};
  put_number(&line, LEVEL_INFO);
  put_string(&line, "hello");
  say(shim, MESSAGE_LOG, line);
  reply(shim, sequence, VERDICT_NODE_FAULT, "the fan has stopped");
  await_close(shim);
  return NULL;
}

static void a_hook_returns_after_its_output_and_with_its_own_reply(void) {
  struct fault fault = call("init", LONG_ENOUGH_MS);
  CHECK(fault.verdict == VERDICT_NODE_FAULT && strcmp(fault.text, "the fan has stopped") == 0);
  CHECK(strcmp(slurm_calls(), "info stepfence: host: node service\ninfo stepfence: hello\n") == 0 &&
        !link_was_cut());
}

static void resume_and_exit(void) {
  int shim = accept_shim();
  reply(shim, expect_hook(shim, "resume"), VERDICT_JOB_FAULT, "nobody waits for this");
  reply(shim, expect_hook(shim, "exit"), VERDICT_OK, "");
  await_close(shim);
}

static void *service_that_dies(void *unused) {
  int shim = accept_shim();
  expect_hook(shim, "init");
  close(shim);
  resume_and_exit();
  return NULL;
}

static void *service_that_hangs(void *unused) {
  int shim = accept_shim();
  expect_hook(shim, "init");
  await_close(shim);
  resume_and_exit();
  return NULL;
}

static void expect_a_lost_launch(int64_t wait_ms, const char *cause) {
  struct fault fault = call("init", wait_ms);
  CHECK(fault.verdict == VERDICT_JOB_FAULT && strstr(fault.text, cause) && link_was_cut());
  CHECK(call("user_init", LONG_ENOUGH_MS).verdict == VERDICT_JOB_FAULT);
  struct buffer resume = named("resume");
  link_keep(resume);
  CHECK(call("exit", LONG_ENOUGH_MS).verdict == VERDICT_OK);
}

static void a_death_fails_the_launch_and_the_next_host_cleans_up(void) {
  expect_a_lost_launch(LONG_ENOUGH_MS, "the node service went away");
}

static void so_does_a_missed_deadline(void) {
  expect_a_lost_launch(1000, "did not answer in time");
}

static void *service_that_dies_before_it_greets(void *unused) {
  close(accept(listener, NULL, NULL));
  int shim = accept_shim();
  reply(shim, expect_hook(shim, "init"), VERDICT_OK, "");
  await_close(shim);
  return NULL;
}

static void a_launch_waits_for_the_next(void) {
  CHECK(call("init", LONG_ENOUGH_MS).verdict == VERDICT_OK);
}

static void *service_that_greets_late(void *unused) {
  CHECK(sem_wait(&started) == 0);
  int shim = accept_shim();
  reply(shim, expect_hook(shim, "init"), VERDICT_OK, "");
  await_close(shim);
  return NULL;
}

static void only_a_hook_waits_for_the_greeting(void) {
  sem_post(&started);
  CHECK(call("init", LONG_ENOUGH_MS).verdict == VERDICT_OK);
}

static void *service_of_another_version(void *unused) {
  for (int i = 0; i < 2; i++) {
    int shim = accept(listener, NULL, NULL);
    expect(shim, MESSAGE_HELLO);
    struct buffer hello = {0};
    put_number(&hello, 99);
    say(shim, MESSAGE_HELLO, hello);
    await_close(shim);
  }
  return NULL;
}

static void it_gets_no_hook_and_a_missing_jvm_is_the_nodes_fault(void) {
  for (int i = 0; i < 2; i++) {
    struct fault fault = call("init", LONG_ENOUGH_MS);
    CHECK(fault.verdict == VERDICT_NODE_FAULT && strstr(fault.text, "jvm=/no/jvm"));
  }
}

static void die_in_a_launch(void) {
  int shim = accept_shim();
  expect_hook(shim, "launch");
  close(shim);
}

static void *service_that_dies_once(void *unused) {
  die_in_a_launch();
  int shim = accept_shim();
  reply(shim, expect_hook(shim, "launch"), VERDICT_OK, "");
  await_close(shim);
  return NULL;
}

static void the_launch_is_repeated(void) {
  link_allow_repeat();
  CHECK(call("launch", LONG_ENOUGH_MS).verdict == VERDICT_OK);
}

static void *service_that_dies_twice(void *unused) {
  die_in_a_launch();
  die_in_a_launch();
  return NULL;
}

static void the_launch_fails(void) {
  link_allow_repeat();
  CHECK(strstr(call("launch", LONG_ENOUGH_MS).text, "the node service went away"));
}

static void *service_that_dies_in_the_second_hook(void *unused) {
  int shim = accept_shim();
  reply(shim, expect_hook(shim, "init"), VERDICT_OK, "");
  expect_hook(shim, "launch");
  close(shim);
  return NULL;
}

static void a_launch_that_another_hook_began_fails(void) {
  CHECK(call("init", LONG_ENOUGH_MS).verdict == VERDICT_OK);
  the_launch_fails();
}

static void *service_that_drops_each_resume(void *unused) {
  int shim = accept_shim();
  expect_hook(shim, "init");
  close(shim);
  int64_t start = now_ms();
  for (int i = 0; i < 4; i++) {
    shim = accept_shim();
    expect_hook(shim, "resume");
    close(shim);
  }
  CHECK(now_ms() - start >= 500);
  shim = accept_shim();
  expect_hook(shim, "resume");
  sem_post(&resumed);
  await_close(shim);
  return NULL;
}

static void the_step_pauses_between_its_tries(void) {
  CHECK(call("init", LONG_ENOUGH_MS).verdict == VERDICT_JOB_FAULT);
  struct buffer resume = named("resume");
  link_keep(resume);
  CHECK(sem_wait(&resumed) == 0);
}

int main(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = STATE_DIR "/service.sock"};
  alarm(300);
  sem_init(&resumed, 0, 0);
  sem_init(&started, 0, 0);
  unlink(address.sun_path);
  listener = socket(AF_UNIX, SOCK_STREAM, 0);
  CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && !listen(listener, 1));
  play("host=service", service_that_talks, a_hook_returns_after_its_output_and_with_its_own_reply);
  play("host=service", service_that_dies, a_death_fails_the_launch_and_the_next_host_cleans_up);
  play("host=service", service_that_hangs, so_does_a_missed_deadline);
  play("host=auto", service_that_dies_before_it_greets, a_launch_waits_for_the_next);
  play("host=auto", service_that_greets_late, only_a_hook_waits_for_the_greeting);
  play("host=auto", service_of_another_version,
       it_gets_no_hook_and_a_missing_jvm_is_the_nodes_fault);
  play("host=service", service_that_drops_each_resume, the_step_pauses_between_its_tries);
  play("host=service", service_that_dies_once, the_launch_is_repeated);
  play("host=service", service_that_dies_twice, the_launch_fails);
  play("host=service", service_that_dies_in_the_second_hook,
       a_launch_that_another_hook_began_fails);
  buffer_free(&received);
}
