/* How many numbers a channel has. Its deformer, if it animates weights, must exist. */
#ifndef SCB_CONTAINER_KEYS_H
#define SCB_CONTAINER_KEYS_H

#include "container/tables.h"

/* In one value. */
static inline uint32_t scb_channel_width(const scb_tables *tables, const scb_channel *channel)
{
    if (channel->property == SCB_CHANNEL_WEIGHTS)
        return tables->deformers.items[channel->deformer].target_count;
    return channel->property == SCB_CHANNEL_ROTATION ? 4 : 3;
}

/* In all keys. A count past 32 bits may be understated, but stays past them. */
static inline uint64_t scb_channel_value_count(const scb_tables *tables, const scb_channel *channel)
{
    uint64_t count = (uint64_t)channel->key_count * scb_channel_width(tables, channel);
    return channel->interpolation == SCB_KEYS_CUBIC && count <= UINT32_MAX ? 3 * count : count;
}

#endif
