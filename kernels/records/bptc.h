/* Decodes one texel of a BC7 block, as ARB_texture_compression_bptc defines it, and has what BC6H
 * shares with that. */
#ifndef SCB_RECORDS_BPTC_H
#define SCB_RECORDS_BPTC_H

#include "records/texels.h"

/* A block of 8 bytes has only `low`. */
typedef struct scb_block {
    scb_u64 low;
    scb_u64 high;
} scb_block;

/* Up to 16 bits. */
SCB_SHARED scb_u32 scb_block_bits(scb_block block, scb_u32 at, scb_u32 count)
{
    scb_u64 rest =
        at < 64 ? block.low >> at | block.high << 1 << (63 - at) : block.high >> (at & 63);
    return (scb_u32)rest & ((1U << count) - 1);
}

/* From four bits or more. */
SCB_SHARED scb_u32 scb_widen_to_byte(scb_u32 value, scb_u32 bits)
{
    return value << (8 - bits) | value >> (2 * bits - 8);
}

/* The subset of each texel, in one bit and in two. */
SCB_SHARED_TABLE scb_u16 scb_partitions_of_two[64] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa,
    0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc,
    0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6,
    0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
SCB_SHARED_TABLE scb_u32 scb_partitions_of_three[64] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
/* The hexadecimal digits are the anchor texels of the second of two subsets, and of the second and
 * third of three. */
SCB_SHARED_TABLE scb_u16 scb_partition_anchors[64] = {
    0xf3f, 0xf38, 0xff8, 0xff3, 0xf8f, 0xf3f, 0xff3, 0xff8, 0xf8f, 0xf8f, 0xf6f, 0xf6f, 0xf6f,
    0xf5f, 0xf3f, 0xf38, 0xf3f, 0x238, 0x88f, 0x2f3, 0x23f, 0x838, 0x86f, 0xfa8, 0x253, 0x88f,
    0x286, 0x26a, 0x88f, 0x85f, 0x2fa, 0x2f8, 0xf8f, 0xff3, 0x63f, 0x85a, 0x26a, 0x8a8, 0xf89,
    0xffa, 0x2f6, 0x83f, 0x2f8, 0x25f, 0x2f3, 0xff6, 0xff6, 0x6f8, 0x63f, 0x2f3, 0x65f, 0x85f,
    0xf5f, 0xf8f, 0x25f, 0x2af, 0xf5f, 0xfaf, 0xf8f, 0xfdf, 0xff3, 0x2cf, 0x23f, 0xf38};

/* An anchor's index is stored without its top bit, which is 0. */
typedef struct scb_subset {
    scb_u32 number;
    scb_u32 anchors_before; /* Of all subsets. */
    scb_u32 anchors_here;
} scb_subset;

SCB_SHARED scb_subset scb_find_subset(scb_u32 subset_count, scb_u32 partition, scb_u32 texel)
{
    scb_subset subset = {0, texel > 0, texel == 0};
    if (subset_count == 1)
        return subset;
    scb_u32 anchors = scb_partition_anchors[partition];
    scb_u32 second = subset_count == 2 ? anchors >> 8 : anchors >> 4 & 15;
    scb_u32 third = subset_count == 2 ? 16 : anchors & 15;
    subset.number = subset_count == 2 ? (scb_u32)scb_partitions_of_two[partition] >> texel & 1
                                      : scb_partitions_of_three[partition] >> 2 * texel & 3;
    subset.anchors_before += (scb_u32)(texel > second) + (scb_u32)(texel > third);
    subset.anchors_here |= texel == second || texel == third;
    return subset;
}

/* The second endpoint's share in 64ths: index / (2^bits - 1), rounded, without a division. */
SCB_SHARED scb_u32 scb_index_weight(scb_u32 index, scb_u32 bits)
{
    return (index * (bits == 2 ? 5461 : bits == 3 ? 2341 : 1092) + 128) >> 8;
}

SCB_SHARED scb_u32 scb_read_weight(scb_block block, scb_u32 at, scb_u32 bits, scb_subset subset,
                                   scb_u32 texel)
{
    at += texel * bits - subset.anchors_before;
    return scb_index_weight(scb_block_bits(block, at, bits - subset.anchors_here), bits);
}

/* The number of subsets, and of bits in each field. */
typedef struct scb_bc7_mode {
    scb_u8 subsets;
    scb_u8 partition;
    scb_u8 rotation;
    scb_u8 selector;
    scb_u8 colour;
    scb_u8 alpha;
    scb_u8 endpoint_p;
    scb_u8 subset_p;
    scb_u8 index;
    scb_u8 second_index;
} scb_bc7_mode;

SCB_SHARED_TABLE scb_bc7_mode scb_bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0}};

/* Blends bytes 0 and 2 of two words. */
SCB_SHARED scb_u32 scb_blend_pairs(scb_u32 first, scb_u32 second, scb_u32 weight)
{
    const scb_u32 pair = 0x00ff00ff;
    return ((first & pair) * (64 - weight) + (second & pair) * weight + 0x00200020) >> 6 & pair;
}

/* Blends two colours. Rotations 1 to 3 then swap alpha with red, green or blue. */
SCB_SHARED scb_u32 scb_bc7_blend(scb_u32 first, scb_u32 second, scb_u32 colour_weight,
                                 scb_u32 alpha_weight, scb_u32 rotation)
{
    scb_u32 colour = scb_blend_pairs(first, second, colour_weight) |
                     (scb_blend_pairs(first >> 8, second >> 8, colour_weight) & 255) << 8;
    scb_u32 alpha = scb_blend_pairs(first >> 24, second >> 24, alpha_weight);
    scb_u32 texel = colour | alpha << 24, shift = (8 * rotation + 24) & 31;
    scb_u32 difference = (texel >> shift & 255) ^ alpha;
    return texel ^ difference << shift ^ difference << 24;
}

SCB_SHARED scb_u32 scb_bc7_any_mode(scb_block block, scb_u32 number, scb_u32 texel)
{
    scb_bc7_mode mode = scb_bc7_modes[number];
    scb_u32 at = number + 1, end_count = 2U * mode.subsets;
    scb_subset subset =
        scb_find_subset(mode.subsets, scb_block_bits(block, at, mode.partition), texel);
    scb_u32 rotation = scb_block_bits(block, at, mode.rotation);
    bool swaps_indices = scb_block_bits(block, at + mode.rotation, mode.selector);
    at += (scb_u32)mode.partition + mode.rotation + mode.selector;
    scb_u32 p_at = at + end_count * (3U * mode.colour + mode.alpha);
    scb_u32 p_bits = (scb_u32)mode.endpoint_p + mode.subset_p;
    scb_u64 ends = mode.alpha ? 0 : 0xff000000ff000000U;
    SCB_KEEP_LOOP
    for (scb_u32 i = 0; i < (mode.alpha ? 8U : 6U); i++) {
        scb_u32 channel = i / 2, end = 2 * subset.number + i % 2;
        scb_u32 bits = channel < 3 ? mode.colour : mode.alpha;
        scb_u32 value =
            scb_block_bits(block, at + channel * end_count * mode.colour + end * bits, bits);
        value = value << p_bits | scb_block_bits(block, p_at + (end >> mode.subset_p), p_bits);
        ends |= (scb_u64)scb_widen_to_byte(value, bits + p_bits) << (32 * (i % 2) + 8 * channel);
    }
    at = p_at + (p_bits * end_count >> mode.subset_p);
    scb_u32 first = scb_read_weight(block, at, mode.index, subset, texel), second = first;
    if (mode.second_index)
        second =
            scb_read_weight(block, at + 16U * mode.index - 1, mode.second_index, subset, texel);
    return scb_bc7_blend((scb_u32)ends, (scb_u32)(ends >> 32), swaps_indices ? second : first,
                         swaps_indices ? first : second, rotation);
}

/* Bit 0 of two numbers that lie 14 bits apart. */
#define SCB_BC7_BOTH 0x4001U

/* Blends two channels at once. `fields` has four of 7 bits from bit 1 on: both ends of one channel,
 * then of the other. Each keeps its place, since 14 bits just hold a product. The lowest bits of an
 * end are its `p_bits`, or where `repeats` says so its highest. */
SCB_SHARED scb_u32 scb_bc7_blend_fields(scb_u32 fields, scb_u32 repeats, scb_u32 first_p_bits,
                                        scb_u32 second_p_bits, scb_u32 weight)
{
    const scb_u32 upper_bits = 0xfe * SCB_BC7_BOTH;
    scb_u32 first = (fields & upper_bits) | ((fields >> 7 & repeats) | first_p_bits);
    scb_u32 second = (fields >> 7 & upper_bits) | ((fields >> 14 & repeats) | second_p_bits);
    return first * (64 - weight) + second * weight + 32 * SCB_BC7_BOTH;
}

/* Modes 5 and 6 are all that the builder writes. They take one short path with no branch, so that
 * the lanes of a GPU stay together. */
SCB_SHARED scb_u32 scb_simple_bc7_texel(scb_block block, scb_u32 texel)
{
    scb_u32 head = (scb_u32)block.low, top = (scb_u32)(block.low >> 32), rest = (scb_u32)block.high;
    scb_u32 is_5 = head >> 5 & 1, repeats = is_5 * SCB_BC7_BOTH, has_p = repeats ^ SCB_BC7_BOTH;
    scb_u32 first_p = (top >> 31) * has_p, second_p = (rest & 1) * has_p;
    scb_u32 front = (scb_u32)(block.low >> (6 + is_5));
    /* With an OR, compilers make this a funnel shift, which Oclgrind cannot run. */
    scb_u32 back = (top >> (2 + is_5)) + (rest << (30 - is_5));

    /* An anchor is read with the bit below it, which is then shifted out. */
    scb_u32 is_anchor = texel == 0, bits = is_5 ? 2 : 4;
    scb_u32 index = (scb_u32)(block.high >> (bits * texel + is_5)) & (is_5 ? 3 : 15);
    scb_u32 weight = scb_index_weight(index >> is_anchor, bits);
    scb_u32 red_green = scb_bc7_blend_fields(front, repeats, first_p, second_p, weight);
    scb_u32 blue_alpha = scb_bc7_blend_fields(back, repeats, first_p, second_p, weight);
    scb_u32 colour = (red_green >> 6 & 0xff) | (red_green >> 12 & 0xff00) |
                     (blue_alpha << 10 & 0xff0000) | (blue_alpha << 4 & 0xff000000U);

    /* In mode 5 one channel has ends and indices of its own, and alpha takes its place above. */
    scb_u32 lone_index = ((scb_u32)(block.high >> 32) >> 2 * texel & 3) >> is_anchor;
    scb_u32 lone_weight = scb_index_weight(lone_index, 2);
    scb_u32 lone =
        ((back >> 15 & 255) * (64 - lone_weight) + (back >> 23 & 255) * lone_weight + 32) >> 6;
    scb_u32 place = ((head >> 3) - 8) & 24;
    scb_u32 rotated = (colour & 0xffffff) | colour >> place << 24;
    return is_5 ? (rotated & ~(255U << place)) | lone << place : colour;
}

SCB_SHARED scb_u32 scb_bc7_texel(scb_block block, scb_u32 texel)
{
    scb_u32 code = (scb_u32)block.low & 255, number = 0;
    if (code == 0)
        return 0;
    while ((code >> number & 1) == 0)
        number++;
    return scb_bc7_any_mode(block, number, texel);
}

#endif
