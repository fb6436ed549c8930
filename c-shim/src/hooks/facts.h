/* SPANK's items, as the body of the OPEN message. */
#pragma once

#include <slurm/spank.h>

#include "common/settings.h"
#include "link/wire.h"

void put_facts(struct buffer *facts, spank_t spank, enum context context,
               const struct settings *settings);

/* An item of 32 bits, or 0 where the context has none. */
uint32_t item_u32(spank_t spank, spank_item_t item);
