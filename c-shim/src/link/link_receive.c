/* What Java may send, handled on the link's thread. */
#include "common/system.h"
#include "link/link_state.h"
#include "requests/requests.h"

static bool receive_hello(struct reader *body) {
  HOLD(&the_link.lock);
  the_link.greeted = true;
  pthread_cond_signal(&the_link.changed);
  return check_hello(body, "spank-bridge.jar", &the_link.no_jvm);
}

static bool receive_reply(struct reader *body) {
  int64_t sequence = get_number(body), verdict = get_number(body);
  struct fault fault;
  set_fault((enum verdict)verdict, &fault, "%s", get_string(body));
  HOLD(&the_link.lock);
  struct call *call = the_link.call;
  struct reply reply = {0};
  put_raw(&reply.storage, body->next, body->left);
  struct reader kept = reader_of(&reply.storage);
  reply.actions = get_blob(&kept);
  reply.task_actions = get_blob(&kept);
  bool valid =
      !body->failed && reader_done(&kept) && verdict >= VERDICT_OK && verdict <= VERDICT_NODE_FAULT;
  if (valid && call && call->sent && sequence == the_link.sequence) {
    *call->reply = reply;
    link_finish_call(verdict == VERDICT_OK ? NULL : &fault);
  } else {
    buffer_free(&reply.storage);
  }
  return valid;
}

static bool receive_question(struct reader *body) {
  int64_t id = get_number(body), question = get_number(body);
  struct reader arguments = *body;
  do get_string(body);
  while (body->left && !body->failed);
  if (!reader_done(body) || question < 0 || question >= QUESTIONS) return false;
  pthread_mutex_lock(&the_link.lock);
  int64_t generation = the_link.generation;
  /* Java waits for this answer before it shows the tasks to a site's plugin. */
  if (question == QUESTION_TASKS_FENCED) the_link.may_repeat = false;
  pthread_mutex_unlock(&the_link.lock);
  requests_answer((enum question)question, generation, id, arguments);
  return true;
}

static bool receive_log(struct reader *body) {
  int64_t level = get_number(body);
  const char *text = get_string(body);
  if (!reader_done(body) || level < LEVEL_ERROR || level > LEVEL_DEBUG) return false;
  log_lines((enum level)level, text);
  return true;
}

bool link_receive(unsigned type, struct reader *body) {
  switch (type) {
    case MESSAGE_HELLO:
      return receive_hello(body);
    case MESSAGE_REPLY:
      return receive_reply(body);
    case MESSAGE_ASK:
      return receive_question(body);
    case MESSAGE_LOG:
      return receive_log(body);
    case MESSAGE_TELL:
      (the_link.context == CONTEXT_REMOTE ? output_tell : tell_lines)(get_string(body));
      return reader_done(body);
    case MESSAGE_CANCEL_STEP:
    case MESSAGE_CANCEL_JOB:
      if (!reader_done(body) || the_link.context != CONTEXT_REMOTE) return false;
      requests_cancel(type == MESSAGE_CANCEL_JOB);
      return true;
    default:
      return false;
  }
}
