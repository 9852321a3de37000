/* Decodes one texel of an unsigned BC6H block, as ARB_texture_compression_bptc defines it. */
#ifndef SCB_RECORDS_BC6H_H
#define SCB_RECORDS_BC6H_H

#include "records/bptc.h"

enum { SCB_BC6H_MAX_RUNS = 24, SCB_BC6H_FIRST_WHOLE_MODE = 10, SCB_BC6H_MODE_COUNT = 14 };

/* The endpoints are stored in runs of bits. A run's hexadecimal digits are its endpoint, its
 * channel, its lowest bit in that channel, and its length. */
typedef struct scb_bc6h_mode {
    scb_u8 base_bits;
    scb_u8 other_bits[3]; /* If fewer, the other endpoints are steps from the first. */
    scb_u16 runs[SCB_BC6H_MAX_RUNS];
} scb_bc6h_mode;

/* Ten modes with two subsets, then four with one. */
SCB_SHARED_TABLE scb_bc6h_mode scb_bc6h_modes[SCB_BC6H_MODE_COUNT] = {
    {10,
     {5, 5, 5},
     {0x2141, 0x2241, 0x3241, 0x000a, 0x010a, 0x020a, 0x1005, 0x3141, 0x2104, 0x1105, 0x3201,
      0x3104, 0x1205, 0x3211, 0x2204, 0x2005, 0x3221, 0x3005, 0x3231}},
    {7, {6, 6, 6}, {0x2151, 0x3141, 0x3151, 0x0007, 0x3201, 0x3211, 0x2241, 0x0107,
                    0x2251, 0x3221, 0x2141, 0x0207, 0x3231, 0x3251, 0x3241, 0x1006,
                    0x2104, 0x1106, 0x3104, 0x1206, 0x2204, 0x2006, 0x3006}},
    {11,
     {5, 4, 4},
     {0x000a, 0x010a, 0x020a, 0x1005, 0x00a1, 0x2104, 0x1104, 0x01a1, 0x3201, 0x3104, 0x1204,
      0x02a1, 0x3211, 0x2204, 0x2005, 0x3221, 0x3005, 0x3231}},
    {11, {4, 5, 4}, {0x000a, 0x010a, 0x020a, 0x1004, 0x00a1, 0x3141, 0x2104,
                     0x1105, 0x01a1, 0x3104, 0x1204, 0x02a1, 0x3211, 0x2204,
                     0x2004, 0x3201, 0x3221, 0x3004, 0x2141, 0x3231}},
    {11, {4, 4, 5}, {0x000a, 0x010a, 0x020a, 0x1004, 0x00a1, 0x2241, 0x2104,
                     0x1104, 0x01a1, 0x3201, 0x3104, 0x1205, 0x02a1, 0x2204,
                     0x2004, 0x3211, 0x3221, 0x3004, 0x3241, 0x3231}},
    {9,
     {5, 5, 5},
     {0x0009, 0x2241, 0x0109, 0x2141, 0x0209, 0x3241, 0x1005, 0x3141, 0x2104, 0x1105, 0x3201,
      0x3104, 0x1205, 0x3211, 0x2204, 0x2005, 0x3221, 0x3005, 0x3231}},
    {8,
     {6, 5, 5},
     {0x0008, 0x3141, 0x2241, 0x0108, 0x3221, 0x2141, 0x0208, 0x3231, 0x3241, 0x1006, 0x2104,
      0x1105, 0x3201, 0x3104, 0x1205, 0x3211, 0x2204, 0x2006, 0x3006}},
    {8, {5, 6, 5}, {0x0008, 0x3201, 0x2241, 0x0108, 0x2151, 0x2141, 0x0208,
                    0x3151, 0x3241, 0x1005, 0x3141, 0x2104, 0x1106, 0x3104,
                    0x1205, 0x3211, 0x2204, 0x2005, 0x3221, 0x3005, 0x3231}},
    {8, {5, 5, 6}, {0x0008, 0x3211, 0x2241, 0x0108, 0x2251, 0x2141, 0x0208,
                    0x3251, 0x3241, 0x1005, 0x3141, 0x2104, 0x1105, 0x3201,
                    0x3104, 0x1206, 0x2204, 0x2005, 0x3221, 0x3005, 0x3231}},
    {6, {6, 6, 6}, {0x0006, 0x3141, 0x3201, 0x3211, 0x2241, 0x0106, 0x2151, 0x2251,
                    0x3221, 0x2141, 0x0206, 0x3151, 0x3231, 0x3251, 0x3241, 0x1006,
                    0x2104, 0x1106, 0x3104, 0x1206, 0x2204, 0x2006, 0x3006}},
    {10, {10, 10, 10}, {0x000a, 0x010a, 0x020a, 0x100a, 0x110a, 0x120a}},
    {11, {9, 9, 9}, {0x000a, 0x010a, 0x020a, 0x1009, 0x00a1, 0x1109, 0x01a1, 0x1209, 0x02a1}},
    {12,
     {8, 8, 8},
     {0x000a, 0x010a, 0x020a, 0x1008, 0x00b1, 0x00a1, 0x1108, 0x01b1, 0x01a1, 0x1208, 0x02b1,
      0x02a1}},
    {16, {4, 4, 4}, {0x000a, 0x010a, 0x020a, 0x1004, 0x00f1, 0x00e1, 0x00d1, 0x00c1,
                     0x00b1, 0x00a1, 0x1104, 0x01f1, 0x01e1, 0x01d1, 0x01c1, 0x01b1,
                     0x01a1, 0x1204, 0x02f1, 0x02e1, 0x02d1, 0x02c1, 0x02b1, 0x02a1}}};

/* One channel of an endpoint, on a scale of 16 bits. */
SCB_SHARED scb_u32 scb_bc6h_widen(scb_u32 value, scb_u32 bits)
{
    if (bits >= 15 || value == 0)
        return value;
    return value == (1U << bits) - 1 ? 0xffff : ((value << 15) + 0x4000) >> (bits - 1);
}

SCB_SHARED scb_u32 scb_bc6h_step(scb_u32 base, scb_u32 step, scb_u32 bits, scb_u32 step_bits)
{
    scb_u32 sign = 1U << (step_bits - 1);
    return step_bits == bits ? step : (base + (step ^ sign) - sign) & ((1U << bits) - 1);
}

/* Three halves, with red in the lowest bits. */
SCB_SHARED scb_u64 scb_bc6h_texel(scb_block block, scb_u32 texel)
{
    scb_u32 code = scb_block_bits(block, 0, 5), at = code & 2 ? 5 : 2;
    scb_u32 mode = code & 2 ? code / 4 + (code & 1 ? SCB_BC6H_FIRST_WHOLE_MODE : 2) : code & 1;
    if (mode >= SCB_BC6H_MODE_COUNT)
        return 0;
    bool is_whole = mode >= SCB_BC6H_FIRST_WHOLE_MODE;
    scb_subset subset = scb_find_subset(is_whole ? 1 : 2, scb_block_bits(block, 77, 5), texel);
    scb_u64 base = 0, first = 0, second = 0;
    SCB_KEEP_LOOP
    for (scb_u32 i = 0; i < SCB_BC6H_MAX_RUNS && scb_bc6h_modes[mode].runs[i]; i++) {
        scb_u32 run = scb_bc6h_modes[mode].runs[i], endpoint = run >> 12;
        scb_u64 bits = (scb_u64)scb_block_bits(block, at, run & 15) << (run >> 4 & 63);
        at += run & 15;
        base |= endpoint == 0 ? bits : 0;
        first |= endpoint == 2 * subset.number ? bits : 0;
        second |= endpoint == 2 * subset.number + 1 ? bits : 0;
    }
    scb_u32 weight = scb_read_weight(block, is_whole ? 65 : 82, is_whole ? 4 : 3, subset, texel);
    scb_u32 bits = scb_bc6h_modes[mode].base_bits;
    scb_u64 halves = 0;
    SCB_KEEP_LOOP
    for (scb_u32 k = 0; k < 3; k++) {
        scb_u32 start = base >> 16 * k & 0xffff, step_bits = scb_bc6h_modes[mode].other_bits[k];
        scb_u32 from = scb_bc6h_step(start, first >> 16 * k & 0xffff, bits, step_bits);
        scb_u32 to = scb_bc6h_step(start, second >> 16 * k & 0xffff, bits, step_bits);
        from = scb_bc6h_widen(subset.number == 0 ? start : from, bits);
        scb_u32 value = (from * (64 - weight) + scb_bc6h_widen(to, bits) * weight + 32) >> 6;
        halves |= (scb_u64)(value * 31 >> 6) << 16 * k;
    }
    return halves;
}

#endif
