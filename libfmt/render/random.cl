/* Sample points: Sobol's first two dimensions, shuffled and scrambled anew for each pair of
 * numbers that a path draws (Burley, "Practical Hash-based Owen Scrambling", 2020). */

typedef struct sampler {
    uint reversed_index;
    uint seed;
} sampler;

static uint hash(uint x)
{
    x = (x ^ x >> 16) * 0x9e3779b1U;
    x = (x ^ x >> 15) * 0x85ebca77U;
    return x ^ x >> 15;
}

static uint reverse_bits(uint x)
{
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
    x = (x & 0x00ff00ffU) << 8 | (x >> 8 & 0x00ff00ffU);
    return x << 16 | x >> 16;
}

/* Flips each bit by a hash of the bits below it, and reverses the result. */
static uint scramble(uint x, uint seed)
{
    x ^= x * 0x9e3779baU;
    x = (x + seed) * (seed >> 15 | 1);
    x ^= x * 0xc2b2ae3eU;
    x ^= x * 0x27d4eb2cU;
    return reverse_bits(x);
}

/* Each stage of a path draws from a stream of its own, so that a path carries no state. */
static sampler start_sampler(uint pixel, uint sample, uint stream)
{
    return (sampler){reverse_bits(sample), hash(hash(pixel + 1) + stream)};
}

static uint2 draw_bits(sampler *s)
{
    s->seed = hash(s->seed + 0x9e3779b9U);
    uint first = scramble(s->reversed_index, s->seed);
    /* Pascal's triangle modulo 2 generates the second dimension. */
    uint second = first ^ (first >> 1 & 0x55555555U);
    second ^= second >> 2 & 0x33333333U;
    second ^= second >> 4 & 0x0f0f0f0fU;
    second ^= second >> 8 & 0x00ff00ffU;
    second ^= second >> 16;
    return (uint2)(scramble(first, hash(s->seed ^ 1)), scramble(second, hash(s->seed ^ 2)));
}

static float to_fraction(uint bits)
{
    return (float)(bits >> 8) * 0x1p-24f;
}

static float2 draw(sampler *s)
{
    uint2 bits = draw_bits(s);
    return (float2)(to_fraction(bits.x), to_fraction(bits.y));
}
