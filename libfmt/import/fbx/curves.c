#include "import/fbx/curves.h"

#define THIRD (1.0 / 3)

/* KeyAttrFlags */
enum {
    CONSTANT = 0x2,
    CUBIC = 0x8,
    CONSTANT_NEXT = 0x100,
    TCB = 0x200,
    GIVEN_SLOPES = 0x400,
    FLAT_BESIDE_EQUAL = 0x1000,
    TIME_INDEPENDENT = 0x2000,
    NO_OVERSHOOT = 0x4000,
    WEIGHTED_START = 0x1000000
};

static double chord(const fbx_key *from)
{
    return from[1].time > from->time ? (from[1].value - from->value) / (from[1].time - from->time)
                                     : 0;
}

/* The slope of a key whose writer left it to the reader. */
static double automatic_slope(const fbx_curve *curve, size_t index, uint32_t flags)
{
    const fbx_key *key = &curve->keys[index];
    if (index == 0 || index + 1 == curve->count)
        return curve->count == 1 || flags & NO_OVERSHOOT ? 0 : chord(index == 0 ? key : key - 1);
    double left = chord(key - 1), right = chord(key), span = key[1].time - key[-1].time;
    if (!(span > 0) || (flags & FLAT_BESIDE_EQUAL && (left == 0 || right == 0)))
        return 0;
    double slope = (key[1].value - key[-1].value) / span;
    if (!(flags & TIME_INDEPENDENT))
        slope = (slope + left + (right - left) * (key->time - key[-1].time) / span) / 2;
    if (!(flags & NO_OVERSHOOT))
        return slope;
    double sign = copysign(1, slope);
    double steepest = fmin(sign * left / key[-1].weights[1], sign * right / key->weights[0]);
    return sign * fmin(fabs(slope), fmax(steepest, 0));
}

static void set_slopes(fbx_curve *curve, size_t index, double arriving, double leaving)
{
    if (index > 0)
        curve->keys[index - 1].slopes[1] = arriving;
    curve->keys[index].slopes[0] = leaving;
}

/* Tension, continuity and bias (Kochanek and Bartels, 1984). */
static void set_tcb_slopes(fbx_curve *curve, size_t index, const float tcb[3])
{
    bool has_left = index > 0, has_right = index + 1 < curve->count;
    double scale = (1 - (double)tcb[0]) / (has_left && has_right ? 2 : 1);
    double left = has_left ? scale * (1 + tcb[2]) * chord(&curve->keys[index - 1]) : 0;
    double right = has_right ? scale * (1 - tcb[2]) * chord(&curve->keys[index]) : 0;
    double corner = tcb[1] * (left - right);
    set_slopes(curve, index, left + right - corner, left + right + corner);
}

/* `bits` has two slopes, then two weights in ten-thousandths. */
static void shape_key(fbx_curve *curve, size_t index, uint32_t flags, const uint32_t bits[4])
{
    fbx_key *key = &curve->keys[index];
    float numbers[3];
    memcpy(numbers, bits, sizeof numbers);
    if (flags & CONSTANT)
        key->segment = flags & CONSTANT_NEXT ? FBX_HOLD_NEXT : FBX_HOLD;
    if (flags & CONSTANT || !(flags & CUBIC))
        return;
    key->segment = FBX_CUBIC;
    for (int end = 0; end < 2; end++) {
        key->slopes[end] = flags & TCB ? 0 : numbers[end];
        if (flags & (uint32_t)WEIGHTED_START << end)
            key->weights[end] = fmin((bits[2] >> 16 * end & 0xffff) / 1e4, 1);
    }
    if (flags & TCB) {
        set_tcb_slopes(curve, index, numbers);
    } else if (!(flags & GIVEN_SLOPES)) {
        double slope = automatic_slope(curve, index, flags);
        set_slopes(curve, index, slope, slope);
    }
}

/* Version 7 has parallel arrays, and attributes for runs of keys. */
static bool read_arrays(const fbx_document *d, const fbx_record *record, double ticks,
                        fbx_curve *curve)
{
    fbx_array times = fbx_child_array(d, record, "KeyTime");
    fbx_array values = fbx_child_array(d, record, "KeyValueFloat");
    fbx_array flags = fbx_child_array(d, record, "KeyAttrFlags");
    fbx_array data = fbx_child_array(d, record, "KeyAttrDataFloat");
    fbx_array runs = fbx_child_array(d, record, "KeyAttrRefCount");
    if (values.count != times.count || flags.count < runs.count || data.count < 4 * runs.count)
        return false;
    curve->count = times.count;
    for (size_t i = 0; i < curve->count; i++)
        curve->keys[i] = (fbx_key){((const double *)times.items)[i] / ticks,
                                   ((const double *)values.items)[i], .weights = {THIRD, THIRD}};
    for (size_t run = 0, index = 0; run < runs.count; run++) {
        uint32_t bits[4];
        memcpy(bits, (const char *)data.items + run * sizeof bits, sizeof bits);
        for (uint32_t left = ((uint32_t *)runs.items)[run]; left > 0 && index < curve->count;
             left--)
            shape_key(curve, index++, ((const uint32_t *)flags.items)[run], bits);
    }
    return true;
}

typedef struct number_list {
    const double *items;
    size_t count, at; /* `at` passes `count` if too much is taken. */
} number_list;

static double take(number_list *list)
{
    return list->at++ < list->count ? list->items[list->at - 1] : 0;
}

/* A letter for the slopes and its numbers, then the same for the weights. NaN is automatic. */
static void take_cubic(number_list *list, fbx_key *key)
{
    double mode = take(list);
    bool is_given = mode == 's' || mode == 'b', has_two_weights = mode == 'p' || mode == 'q';
    key->segment = FBX_CUBIC;
    key->slopes[0] = is_given ? take(list) : NAN;
    key->slopes[1] = is_given ? take(list) : 0;
    list->at += (has_two_weights ? 2U : 0) + (mode == 't' ? 3U : 0) + (mode == 'd' ? 1U : 0);
    for (int i = 0; mode != 't' && i <= has_two_weights; i++) {
        double ends = take(list);
        if (ends == 'a' || ends == 'r')
            key->weights[0] = fmin(fmax(take(list), 0), 1);
        if (ends == 'a' || ends == 'l')
            key->weights[1] = fmin(fmax(take(list), 0), 1);
    }
}

/* Version 6 has one list: a time, a value, a letter for the segment, and what that needs. */
static bool read_list(fbx_array numbers, double ticks, fbx_curve *curve)
{
    number_list list = {numbers.items, numbers.count, 0};
    while (list.at + 3 <= list.count) {
        fbx_key *key = &curve->keys[curve->count++];
        *key = (fbx_key){.time = take(&list) / ticks, .weights = {THIRD, THIRD}};
        key->value = take(&list);
        double segment = take(&list);
        if (segment == 'U')
            take_cubic(&list, key);
        else if (segment == 'C')
            key->segment = take(&list) == 'n' ? FBX_HOLD_NEXT : FBX_HOLD;
        else if (segment != 'L')
            return false;
    }
    for (size_t i = 0; i < curve->count; i++)
        if (isnan(curve->keys[i].slopes[0])) {
            double slope = automatic_slope(curve, i, TIME_INDEPENDENT | NO_OVERSHOOT);
            set_slopes(curve, i, slope, slope);
        }
    return list.at == list.count;
}

static fbx_extension read_extension(const fbx_document *d, const fbx_record *record)
{
    return (fbx_extension){fbx_to_integer(fbx_child_value(d, record, "Type").number),
                           fbx_to_integer(fbx_child_value(d, record, "Repetition").number)};
}

scb_status fbx_read_curve(fbx_graph *g, const fbx_record *record, double ticks_per_second,
                          const fbx_curve **out)
{
    const fbx_document *d = &g->document;
    fbx_array list = fbx_child_array(d, record, "Key");
    size_t room = list.items ? list.count / 3 : fbx_child_array(d, record, "KeyTime").count;
    fbx_curve *curve = fbx_keep(g, sizeof *curve + room * sizeof *curve->keys);
    if (!curve)
        return import_fail_memory(d->context);
    *curve = (fbx_curve){.keys = (fbx_key *)(curve + 1),
                         .before = read_extension(d, fbx_child(record, "Pre-Extrapolation")),
                         .after = read_extension(d, fbx_child(record, "Post-Extrapolation")),
                         .is_constant = true};
    bool is_valid = list.items ? read_list(list, ticks_per_second, curve)
                               : read_arrays(d, record, ticks_per_second, curve);
    for (const fbx_key *key = curve->keys; key < curve->keys + curve->count; key++) {
        is_valid &= isfinite(key->time + key->value + key->slopes[0] + key->slopes[1]) &&
                    (key == curve->keys || key->time >= key[-1].time);
        curve->is_constant &=
            key->value == curve->keys->value && key->slopes[0] == 0 && key->slopes[1] == 0;
    }
    *out = is_valid ? curve : NULL;
    return SCB_OK;
}

/* From 0 to `end`, through two handles. */
static double bezier(double first, double second, double end, double t)
{
    return t * (3 * (1 - t) * ((1 - t) * first + t * second) + t * t * end);
}

static double evaluate_segment(const fbx_key *key, double time)
{
    double span = key[1].time - key->time, rise = key[1].value - key->value;
    double t = (time - key->time) / span;
    if (key->segment == FBX_HOLD || t == 0)
        return key->value;
    if (key->segment != FBX_CUBIC)
        return key->segment == FBX_LINEAR ? key->value + t * rise : key[1].value;
    const double *weights = key->weights;
    if (weights[0] != THIRD || weights[1] != THIRD) {
        double share = t, step = t = 0.5;
        for (int i = 0; i < 36; i++)
            t += copysign(step /= 2, share - bezier(weights[0], 1 - weights[1], 1, t));
    }
    return key->value + bezier(key->slopes[0] * weights[0] * span,
                               rise - key->slopes[1] * weights[1] * span, rise, t);
}

static double evaluate_within(const fbx_curve *curve, double time)
{
    size_t low = 0, high = curve->count - 1;
    if (time <= curve->keys->time || time >= curve->keys[high].time)
        return curve->keys[time < curve->keys[high].time ? 0 : high].value;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (curve->keys[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    return evaluate_segment(&curve->keys[low], time);
}

/* Beyond its keys a curve may Keep its slope, Repeat, Mirror, or repeat and Accumulate. */
double fbx_evaluate_curve(const fbx_curve *curve, double time)
{
    const fbx_key *first = curve->keys, *last = first + curve->count - 1;
    bool is_before = time < first->time;
    fbx_extension extension = is_before ? curve->before : curve->after;
    double period = last->time - first->time;
    if ((!is_before && time <= last->time) || !(period > 0) || !fbx_extends(extension))
        return evaluate_within(curve, time);
    const fbx_key *edge = is_before ? first : last, *segment = is_before ? first : last - 1;
    if (extension.mode == 'K')
        return edge->value +
               (time - edge->time) *
                   (segment->segment == FBX_LINEAR ? chord(segment) : segment->slopes[!is_before]);
    /* A time that is a whole number of periods away, but for rounding, starts the next one. */
    double periods = fabs(time - edge->time) / period + 1e-12, laps = floor(periods);
    if (extension.repeats > 0)
        laps = fmin(laps, extension.repeats - 1);
    double share = fmin(periods - laps, 1);
    if (is_before != (extension.mode == 'M' && fmod(laps, 2) == 0))
        share = 1 - share;
    double gain = extension.mode == 'A' ? (laps + 1) * (last->value - first->value) : 0;
    return evaluate_within(curve, first->time + share * period) + (is_before ? -gain : gain);
}
