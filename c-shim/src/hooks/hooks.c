#include "hooks/hooks.h"

#include "actions/actions.h"
#include "declarations/declarations.h"
#include "hooks/facts.h"
#include "hooks/supplement.h"
#include "requests/output.h"
#include "requests/requests.h"

bool hooks_connect(spank_t spank, enum context context, const struct settings *settings,
                   struct fault *fault) {
  struct buffer facts = {0}, supplement = {0}, opening = {0};
  put_facts(&facts, spank, context, settings);
  put_supplement(&supplement, spank);
  put_frame(&opening, MESSAGE_OPEN, &facts);
  put_frame(&opening, MESSAGE_ANSWER, &supplement);
  buffer_free(&facts);
  buffer_free(&supplement);
  requests_remember(spank);
  return link_start(settings, context, &opening, fault);
}

void put_hook(struct buffer *message, spank_t spank, const struct hook *hook) {
  const struct given_option *options = NULL;
  size_t count = hook->before_options ? 0 : declarations_given_options(spank, &options);
  put_string(message, hook->name);
  put_number(message, (int64_t)count);
  for (size_t i = 0; i < count; i++) {
    put_string(message, options[i].name);
    put_string(message, options[i].value);
  }
  put_number(message, (int64_t)hook->detail_count);
  for (size_t i = 0; i < hook->detail_count; i++) put_number(message, hook->details[i]);
}

bool hooks_send(spank_t spank, const struct hook *hook, int64_t deadline, struct reply *reply,
                struct fault *fault) {
  struct buffer message = {0};
  *reply = (struct reply){0};
  put_hook(&message, spank, hook);
  bool succeeded = message.failed || message.length > LARGEST_MESSAGE / 2
                       ? job_fault(fault, "the options are longer than 8 MiB; shorten them")
                       : link_call(&message, deadline, reply, fault) &&
                             actions_run(spank, reply->actions, fault);
  buffer_free(&message);
  output_await();
  return succeeded;
}

bool hooks_call(spank_t spank, const struct hook *hook, int64_t deadline, struct fault *fault) {
  struct reply reply;
  bool succeeded = hooks_send(spank, hook, deadline, &reply, fault);
  buffer_free(&reply.storage);
  return succeeded;
}
