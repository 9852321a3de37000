/* Which meshes are closed, so that one ray can decide an inside test. That takes a pass over the
 * triangles, which only scenes that are asked such questions pay for. */
#include "base/parallel.h"
#include "opencl/programs/programs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIANGLES_PER_BLOCK = 1 << 14, MESHES_PER_BLOCK = 16 };

/* A mesh is closed if each edge is run through equally often in both directions. So a hash that
 * changes sign with the direction sums to zero, and needs no table of edges. */
typedef struct boundary {
    const scb_tables *tables;
    const scb_mesh *mesh;
    _Atomic uint64_t sum;
} boundary;

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 29;
}

/* By position, since files repeat a vertex wherever its normal or its UV changes. */
static uint64_t hash_vertex(const float position[3])
{
    uint32_t bits[3];
    memcpy(bits, (float[]){position[0] + 0.0F, position[1] + 0.0F, position[2] + 0.0F},
           sizeof bits); /* Adding zero turns -0 into 0. */
    return mix(mix(((uint64_t)bits[0] << 32 | bits[1]) + 1) + bits[2]);
}

static scb_status sum_edges(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    boundary *b = context;
    uint64_t sum = 0;
    for (uint64_t i = first; i < end; i++) {
        const uint32_t *corners = b->tables->triangles.items[b->mesh->first_triangle + i];
        uint64_t hashes[3];
        bool is_finite = true;
        for (int k = 0; k < 3; k++) {
            const float *p = b->tables->positions.items[b->mesh->first_vertex + corners[k]];
            hashes[k] = hash_vertex(p);
            is_finite &= isfinite(p[0] + p[1] + p[2]) != 0;
        }
        /* A triangle that cannot be hit leaves a hole. */
        for (int k = 0; is_finite && k < 3; k++) {
            uint64_t from = hashes[k], to = hashes[(k + 1) % 3];
            sum += mix(from + 3 * to) - mix(to + 3 * from);
        }
    }
    atomic_fetch_add(&b->sum, sum);
    return SCB_OK;
}

typedef struct survey {
    const scb_tables *tables;
    const uint32_t *masks; /* For each mesh, the bits that may ever see it. */
    _Atomic uint32_t open_mask;
} survey;

static scb_status survey_meshes(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    survey *s = context;
    for (uint64_t i = first; i < end; i++) {
        if (!(s->masks[i] & ~atomic_load(&s->open_mask)) ||
            SCB_MESH_IS_ROUND(s->tables->meshes.items[i]))
            continue;
        boundary b = {.tables = s->tables, .mesh = &s->tables->meshes.items[i]};
        SCB_TRY(
            scb_parallel_for(sum_edges, &b, b.mesh->triangle_count, TRIANGLES_PER_BLOCK, 0, err));
        if (atomic_load(&b.sum) != 0)
            atomic_fetch_or(&s->open_mask, s->masks[i]);
    }
    return SCB_OK;
}

static scb_status find_closed_mask(scb_cl_scene *gpu, scb_error *err)
{
    /* A mesh may open as it changes, and kernels keep the mask that they were bound with. */
    if (gpu->has_changing_meshes)
        return SCB_OK;
    const scb_tables *tables = gpu->tables;
    uint32_t *masks = calloc(tables->meshes.count + 1, sizeof *masks);
    if (!masks)
        return scb_fail_memory(err);
    /* With motion, any mesh may be added with any mask. */
    if (gpu->motion)
        memset(masks, 0xff, tables->meshes.count * sizeof *masks);
    for (uint64_t i = 0; i < tables->instances.count; i++) {
        const scb_instance *instance = &tables->instances.items[i];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH)
            masks[instance->target] |= instance->mask;
    }
    survey s = {.tables = tables, .masks = masks};
    scb_status status =
        scb_parallel_for(survey_meshes, &s, tables->meshes.count, MESHES_PER_BLOCK, 0, err);
    free(masks);
    SCB_TRY(status);
    atomic_store(&gpu->closed_mask, ~atomic_load(&s.open_mask));
    gpu->has_closed_mask = true;
    return SCB_OK;
}

scb_status scb_cl_prepare_inside_tests(scb_cl_scene *gpu, scb_error *err)
{
    pthread_mutex_lock(&gpu->lock);
    scb_status status = gpu->has_closed_mask ? SCB_OK : find_closed_mask(gpu, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}
