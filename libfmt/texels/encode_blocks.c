/* Block encoders. BC7 uses modes 5 and 6 and BC6H mode 3: none has partitions, so they are quick to
 * write and to read. BC1 to BC3 are only for the levels that a DDS file lacks. */
#include "texels/texels.h"

#include "base/half.h"
#include "records/blocks.h"
#include "texels/line_fit.h"

/* Squared errors of a whole block. */
#define GOOD_ENOUGH_ERROR 48.0F
#define UNUSABLE_ERROR 1e9F

enum { ALPHA = 3 };

typedef struct draft {
    scb_block block;
    uint32_t bit_count;
    float error;
} draft;

static inline void put(draft *out, uint64_t value, uint32_t bit_count)
{
    uint32_t at = out->bit_count;
    out->block.low |= at < 64 ? value << at : 0;
    out->block.high |= at < 64 ? value >> 1 >> (63 - at) : value << (at - 64);
    out->bit_count += bit_count;
}

/* The first step has no room for its top bit. If that is set the steps are reversed, and the
 * caller swaps the ends: this returns the end that comes first. */
static int pack_steps(const uint8_t steps[16], uint32_t bits, uint64_t *out)
{
    int is_reversed = steps[0] >> (bits - 1);
    uint64_t flip = is_reversed ? (1U << bits) - 1 : 0;
    *out = steps[0] ^ flip;
    for (uint32_t i = 1; i < 16; i++)
        *out |= (steps[i] ^ flip) << (bits * i - 1);
    return is_reversed;
}

static block_texels widen(const uint8_t *plain, int channel_count)
{
    block_texels texels = {0};
    for (int k = 0; k < channel_count; k++)
        for (int row = 0; row < 4; row++) {
            const uint8_t *at = &plain[16 * row + k];
            texels.rows[k][row] = (quad){at[0], at[4], at[8], at[12]};
        }
    return texels;
}

/* Rounds one channel of an end to `bits`, and returns those. */
static uint32_t quantise(line *along, int end, int channel, uint32_t bits)
{
    uint32_t code = (uint32_t)lrintf(along->ends[end][channel] * (float)((1U << bits) - 1) / 255);
    along->ends[end][channel] = (float)scb_widen_to_byte(code, bits);
    return code;
}

/* In mode 6 the channels of an end share their lowest bit. */
static quad with_shared_bit(quad end, int channel_count)
{
    quad rounded[2] = {0};
    float errors[2] = {0};
    for (int bit = 0; bit < 2; bit++)
        for (int k = 0; k < channel_count; k++) {
            int pairs = (int)((end[k] - (float)bit) / 2 + 0.5F);
            rounded[bit][k] = (float)(2 * (pairs < 127 ? pairs : 127) + bit);
            float miss = rounded[bit][k] - end[k];
            errors[bit] += miss * miss * (k == ALPHA && (end[k] < 1 || end[k] > 254) ? 16.0F : 1);
        }
    return rounded[errors[1] < errors[0]];
}

static draft encode_mode_6(const block_texels *texels, int channel_count)
{
    line along = scb_fit_line(texels, 15, 255);
    for (int end = 0; end < 2; end++)
        along.ends[end] = with_shared_bit(along.ends[end], channel_count);
    uint8_t steps[16];
    uint64_t packed;
    draft out = {.error = scb_choose_steps(texels, &along, 15, steps)};
    int first = pack_steps(steps, 4, &packed);
    put(&out, 1 << 6, 7);
    for (int i = 0; i < 8; i++)
        put(&out, i / 2 < channel_count ? (uint32_t)along.ends[i % 2 ^ first][i / 2] / 2 : 127, 7);
    for (int end = 0; end < 2; end++)
        put(&out, (uint32_t)along.ends[end ^ first][0] % 2, 1);
    put(&out, packed, 63);
    return out;
}

typedef struct range {
    int low;
    int high;
} range;

static range range_of(const uint8_t *plain, int channel)
{
    range found = {255, 0};
    for (int i = channel; i < 64; i += 4) {
        found.low = plain[i] < found.low ? plain[i] : found.low;
        found.high = plain[i] > found.high ? plain[i] : found.high;
    }
    return found;
}

/* scb_choose_steps for one channel. Its ends are the extremes, so 0 and 255 stay exact. */
static float choose_scalar_steps(const uint8_t *plain, int channel, range ends, int step_count,
                                 uint8_t steps[16])
{
    float step = (float)(ends.high - ends.low) / (float)step_count, error = 0;
    float scale = step > 0 ? 1 / step : 0;
    for (int i = 0; i < 16; i++) {
        float rise = (float)(plain[4 * i + channel] - ends.low);
        steps[i] = (uint8_t)lrintf(rise * scale);
        error += (rise - (float)steps[i] * step) * (rise - (float)steps[i] * step);
    }
    return error;
}

/* One channel has a line of its own, and alpha takes its place among the others. */
static draft encode_mode_5(const uint8_t *plain, block_texels texels, int channel_count, int lone)
{
    memmove(texels.rows[lone], texels.rows[ALPHA], sizeof *texels.rows);
    memset(texels.rows[ALPHA], 0, sizeof *texels.rows);
    line along = scb_fit_line(&texels, 3, 255);
    uint32_t codes[3][2];
    for (int i = 0; i < 6; i++) {
        uint32_t code = quantise(&along, i % 2, i / 2, 7);
        codes[i / 2][i % 2] = i / 2 == lone && channel_count == 3 ? 127 : code;
    }
    uint8_t steps[16], lone_steps[16];
    uint64_t packed, lone_packed;
    range ends = range_of(plain, lone);
    draft out = {.error = scb_choose_steps(&texels, &along, 3, steps) +
                          choose_scalar_steps(plain, lone, ends, 3, lone_steps)};
    int first = pack_steps(steps, 2, &packed), lone_first = pack_steps(lone_steps, 2, &lone_packed);
    put(&out, 1 << 5 | (uint32_t)(lone + 1) % 4 << 6, 8);
    for (int i = 0; i < 6; i++)
        put(&out, codes[i / 2][i % 2 ^ first], 7);
    for (int end = 0; end < 2; end++)
        put(&out, (uint32_t)(end ^ lone_first ? ends.high : ends.low), 8);
    put(&out, packed, 31);
    put(&out, lone_packed, 31);
    return out;
}

/* What is opaque must stay so, and a hole must stay open. */
static bool keeps_alpha_extremes(scb_block block, const uint8_t *plain)
{
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t alpha = plain[4 * i + ALPHA];
        if ((alpha == 0 || alpha == 255) && scb_simple_bc7_texel(block, i) >> 24 != alpha)
            return false;
    }
    return true;
}

static scb_block encode_bc7(const uint8_t *plain, int channel_count)
{
    block_texels texels = widen(plain, channel_count);
    draft best = encode_mode_6(&texels, channel_count);
    if (channel_count == 4 && !keeps_alpha_extremes(best.block, plain))
        best.error = UNUSABLE_ERROR;
    bool is_flat = memcmp(plain, plain + 4, 60) == 0;
    for (int lone = channel_count - 1; lone >= 0 && best.error > (is_flat ? 0 : GOOD_ENOUGH_ERROR);
         lone--) {
        draft other = encode_mode_5(plain, texels, channel_count, lone);
        if (other.error < best.error &&
            (channel_count == 3 || lone == ALPHA || keeps_alpha_extremes(other.block, plain)))
            best = other;
    }
    return best.block;
}

static uint64_t encode_bc4(const uint8_t *plain, int channel)
{
    static const uint64_t index_of_step[8] = {1, 7, 6, 5, 4, 3, 2, 0};
    range ends = range_of(plain, channel);
    uint8_t steps[16];
    choose_scalar_steps(plain, channel, ends, 7, steps);
    uint64_t block = (uint64_t)(ends.high | ends.low << 8);
    for (int i = 0; i < 16; i++)
        block |= index_of_step[steps[i]] << (16 + 3 * i);
    return block;
}

static uint64_t encode_bc1(const uint8_t *plain, bool has_holes)
{
    static const uint64_t index_of_step[2][4] = {{0, 2, 3, 1}, {0, 2, 1}};
    block_texels texels = widen(plain, 3);
    int step_count = has_holes ? 2 : 3;
    line along = scb_fit_line(&texels, step_count, 255);
    uint32_t codes[2];
    for (int end = 0; end < 2; end++)
        codes[end] = quantise(&along, end, 0, 5) << 11 | quantise(&along, end, 1, 6) << 5 |
                     quantise(&along, end, 2, 5);
    int first = (codes[0] > codes[1]) == has_holes;
    uint8_t steps[16];
    scb_choose_steps(&texels, &(line){{along.ends[first], along.ends[!first]}}, step_count, steps);
    uint64_t block = codes[first] | codes[!first] << 16;
    for (int i = 0; i < 16; i++) {
        bool is_hole = has_holes && plain[4 * i + ALPHA] < 128;
        block |= (is_hole ? 3 : index_of_step[has_holes][steps[i]]) << (32 + 2 * i);
    }
    return block;
}

static uint64_t encode_bc2_alpha(const uint8_t *plain)
{
    uint64_t block = 0;
    for (int i = 0; i < 16; i++)
        block |= (uint64_t)((plain[4 * i + ALPHA] + 8) / 17) << 4 * i;
    return block;
}

/* BC6H blends the bits of halves. Code c of an end stands for the half 31 c + 15. */
static scb_block encode_bc6h(const float *plain)
{
    block_texels texels = {0};
    for (int i = 0; i < 16; i++)
        for (int k = 0; k < 3; k++) {
            float value = plain[4 * i + k] > 0 ? fminf(plain[4 * i + k], SCB_HALF_MAX) : 0;
            texels.rows[k][i / 4][i % 4] = scb_float_to_half(value);
        }
    line along = scb_fit_line(&texels, 15, 0x7bff);
    uint32_t codes[2][3];
    for (int i = 0; i < 6; i++) {
        uint32_t code = (uint32_t)fminf(along.ends[i / 3][i % 3] / 31, 1023);
        codes[i / 3][i % 3] = code;
        along.ends[i / 3][i % 3] = code == 0 ? 0 : (float)(31 * code + 15);
    }
    uint8_t steps[16];
    uint64_t packed;
    scb_choose_steps(&texels, &along, 15, steps);
    int first = pack_steps(steps, 4, &packed);
    draft out = {0};
    put(&out, 3, 5);
    for (int i = 0; i < 6; i++)
        put(&out, codes[i / 3 ^ first][i % 3], 10);
    put(&out, packed, 63);
    return out.block;
}

scb_block scb_encode_block(uint32_t format, const void *plain)
{
    int first_channel = format & SCB_FORMAT_IS_GREEN_BLUE ? 1 : 0;
    switch (scb_encoding_of(format)) {
    case SCB_ENCODING_BC1:
        return (scb_block){encode_bc1(plain, range_of(plain, ALPHA).low < 128), 0};
    case SCB_ENCODING_BC2:
        return (scb_block){encode_bc2_alpha(plain), encode_bc1(plain, false)};
    case SCB_ENCODING_BC3:
        return (scb_block){encode_bc4(plain, ALPHA), encode_bc1(plain, false)};
    case SCB_ENCODING_BC4:
        return (scb_block){encode_bc4(plain, 0), 0};
    case SCB_ENCODING_BC5:
        return (scb_block){encode_bc4(plain, first_channel), encode_bc4(plain, first_channel + 1)};
    case SCB_ENCODING_BC6H:
        return encode_bc6h(plain);
    default:
        return encode_bc7(plain, scb_channel_count_of(format) == 3 ? 3 : 4);
    }
}
