/*
 * What all steps of a node know of a lost node service, through one empty file. Its age tells how
 * long the service has been away, and its lock is the turn to start a JVM. The service removes it.
 */
#pragma once

#include "common/settings.h"

void outage_begin(void);

/* Whether a step lost the service so lately that it is still waited for. */
bool outage_is_recent(const struct settings *settings);

/* False while another step has the turn. Closing `turn` ends it; without the file it is -1. */
bool outage_take_turn(int *turn);
