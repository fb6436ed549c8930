/*
 * The one thread that talks to Java. Hooks hand it their message through memory, so that they work
 * alike on Slurm's main thread and in the raw clone of contain_spank.
 */
#pragma once

#include "common/settings.h"
#include "link/wire.h"

/* A reply's actions, which point into `storage`. */
struct reply {
  struct buffer storage;
  struct reader actions;
  struct reader task_actions;
};

/* Reaches a host and takes over `opening`, the frames that each host gets before its first hook. */
bool link_start(const struct settings *settings, enum context context, struct buffer opening,
                struct fault *fault);

/*
 * For a step's first hook, if that is its launch: should the node service die before it answers and
 * before it says that the tasks are fenced, one more host gets the launch.
 */
void link_allow_repeat(void);

/* Sends a hook and waits for its reply. Free the reply's storage whatever the outcome. */
bool link_call(const struct buffer *hook, int64_t deadline, struct reply *reply,
               struct fault *fault);

/* Waits until a JVM in this process has greeted or is lost, and gives the time that this took. */
int64_t link_await_embedded_jvm(int64_t most_ms);

/* Waits while a lost service may still come back, and gives the time that this took. */
int64_t link_await_service(int64_t most_ms);

/* Whether the last call failed because its host went away or kept silent. */
bool link_was_cut(void);

/* From now on a lost host is replaced, and the new one gets `resume`, which the link takes over. */
void link_keep(struct buffer resume);

/* From any thread. It is dropped if the host that asked, whose generation this is, has gone. */
void link_answer(int64_t generation, int64_t id, const char *error, const struct buffer *strings);

void link_stop(void);
