#include "scene/keys.h"

#include <math.h>
#include <string.h>

/* The last key that is not after `time`, or else the first. */
static size_t find_key(const double *times, size_t count, double time)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static double dot4(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/* Quantised keys are not quite of unit length. */
static void slerp(const double *from, const double *to, double fraction, double *out)
{
    double from_length = sqrt(dot4(from, from)), to_length = sqrt(dot4(to, to));
    if (!(from_length * to_length > 0)) {
        memcpy(out, from, 4 * sizeof *out);
        return;
    }
    double cosine = dot4(from, to) / (from_length * to_length);
    double angle = acos(fmin(fabs(cosine), 1));
    double a = angle > 0 ? sin((1 - fraction) * angle) / sin(angle) : 1 - fraction;
    double b = angle > 0 ? sin(fraction * angle) / sin(angle) : fraction;
    for (int k = 0; k < 4; k++)
        out[k] = a * from[k] / from_length + (cosine < 0 ? -b : b) * to[k] / to_length;
}

/* `value` is followed by its out-tangent, the next key's in-tangent, and the next value. */
static void hermite(const double *value, size_t width, double s, double duration, double *out)
{
    const double factors[] = {(2 * s - 3) * s * s + 1, ((s - 2) * s + 1) * s * duration,
                              (s - 1) * s * s * duration, (3 - 2 * s) * s * s};
    for (size_t k = 0; k < width; k++) {
        out[k] = 0;
        for (size_t i = 0; i < 4; i++)
            out[k] += factors[i] * value[i * width + k];
    }
}

void scb_sample_channel(const scb_tables *tables, const scb_channel *channel, double time,
                        double *out)
{
    const double *times = tables->keys.items + channel->first_time;
    size_t width = scb_channel_width(tables, channel);
    size_t key = find_key(times, channel->key_count, time);
    bool is_cubic = channel->interpolation == SCB_KEYS_CUBIC;
    const double *value =
        tables->keys.items + channel->first_value + width * (is_cubic ? 3 * key + 1 : key);
    if (channel->interpolation == SCB_KEYS_STEP || key + 1 == channel->key_count ||
        !(time > times[key])) {
        memcpy(out, value, width * sizeof *out);
        return;
    }
    double duration = times[key + 1] - times[key], fraction = (time - times[key]) / duration;
    if (is_cubic)
        hermite(value, width, fraction, duration, out);
    else if (channel->property == SCB_CHANNEL_ROTATION)
        slerp(value, value + width, fraction, out);
    else
        for (size_t k = 0; k < width; k++)
            out[k] = value[k] + fraction * (value[width + k] - value[k]);
}
