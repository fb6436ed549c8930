/*
 * What all steps of a node know of a lost node service, through one empty file. Its age tells how
 * long the service has been away. The service removes it.
 */
#pragma once

#include "common/settings.h"

void outage_begin(void);

/* Whether a step lost the service so lately that it is still waited for. */
bool outage_is_recent(const struct settings *settings);
