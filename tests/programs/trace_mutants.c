/* trace_mutants COUNT [FIRST_SEED]: traces and shades each scene of COUNT changed specimens that
 * still open, and again in a pose. Meant to run under Oclgrind, which reports any access out of
 * bounds. The seeds take turns with the leaf cache and with pages.
 *
 * A COUNT of 0 is the control: one broken specimen, opened as trusted, which must be reported. */
#include "base/hash_index.h"
#include "device.h"
#include "opencl/memory/buffers.h"
#include "opencl/programs/state.h"
#include "records/bvh.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/tamper.h"

#include <sceneblob/editing.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RAY_COUNT = 8, MUTATIONS = 12 };

static const char source[] = {
#include "tests/programs/trace_mutants.cl.inc"
};

static struct {
    unsigned scenes, paged, far, baked, posed, refused_poses, hits;
    unsigned changes[SCB_TABLE_COUNT]; /* Mutants in which the table differs. */
} tally;

/* The library builds its kernels for each load, which would take most of the time. The linker puts
 * this in the place of the real function (mk/test.mk). */
__typeof__(scb_cl_build_expanded) __real_scb_cl_build_expanded, __wrap_scb_cl_build_expanded;
scb_status __wrap_scb_cl_build_expanded(scb_cl_scene *gpu, const char *expanded,
                                        const char *options, cl_program *out, scb_error *err)
{
    static SCB_ARRAY(cl_program) programs;
    static scb_dict rows[SCB_FEATURE_ALL + 1];
    scb_dict *row_of = &rows[gpu->features];
    uint32_t row = scb_dict_get(row_of, expanded, strlen(expanded));
    if (row == SCB_NONE) {
        row = (uint32_t)programs.count;
        SCB_TRY(__real_scb_cl_build_expanded(gpu, expanded, options, out, err));
        if (!SCB_PUSH(&programs, *out) || !scb_dict_set(row_of, expanded, strlen(expanded), row))
            return scb_fail_memory(err);
    }
    *out = programs.items[row];
    return scb_cl_check(clRetainProgram(*out), "keep a program", err);
}

static scb_scene *try_open(uint8_t *bytes, size_t size_bytes)
{
    scb_scene *scene;
    tamper_reseal(bytes, size_bytes);
    scb_open_memory(bytes, size_bytes, &(scb_open_options){.flags = SCB_OPEN_COPY}, &scene, NULL);
    return scene;
}

static bool differs(const scb_scene *first, const scb_scene *second, uint32_t table)
{
    const scb_rows *a = &scb_scene_tables(first)->of[table],
                   *b = &scb_scene_tables(second)->of[table];
    return a->count != b->count ||
           (a->count && memcmp(a->items, b->items, a->count * scb_table_stride(table)) != 0);
}

/* Keeps each change that opening accepts. Few would be to a table with strict rules, so the first
 * must be to the `favoured` one. */
static scb_scene *make_mutant(const scb_scene *original, uint32_t favoured, uint64_t seed)
{
    enum { MOST_TRIES_AT_FAVOURED = 1500 };
    scb_scene *mutant = scb_retain(original);
    for (uint64_t tries = 0, kept = 0; kept < MUTATIONS; tries++) {
        size_t size_bytes;
        uint8_t *bytes = specimen_copy_image(mutant, &size_bytes);
        tamper_mutate(bytes, size_bytes, (seed << 16) + tries);
        scb_scene *changed = try_open(bytes, size_bytes);
        free(bytes);
        bool insists = kept < 2 && tries < MOST_TRIES_AT_FAVOURED;
        if (changed && (!insists || differs(mutant, changed, favoured))) {
            scb_close(mutant);
            mutant = changed;
            kept++;
        } else {
            scb_close(changed);
        }
    }
    return mutant;
}

static scb_scene *make_broken(const scb_scene *original)
{
    size_t size_bytes;
    uint8_t *bytes = specimen_copy_image(original, &size_bytes);
    scb_bvh_leaf *leaves = (void *)(bytes + scb_table_address(original, SCB_TABLE_BVH_LEAVES));
    for (uint64_t i = 0; i < scb_table_rows(original, SCB_TABLE_BVH_LEAVES); i++)
        if (leaves[i].info != SCB_INSTANCE_LEAF)
            leaves[i].words[0] = (uint32_t)size_bytes;
    scb_scene *scene;
    scb_open_options options = {.flags = SCB_OPEN_TRUSTED | SCB_OPEN_COPY};
    if (scb_open_memory(bytes, size_bytes, &options, &scene, NULL) != SCB_OK)
        abort();
    free(bytes);
    return scene;
}

/* Down onto the things that the specimens place. */
static void aim(double origin, scb_ray rays[RAY_COUNT])
{
    static const float goals[RAY_COUNT][2] = {{-3.5F, -3.6F}, {-1.6F, 1.2F}, {-0.6F, 0.2F},
                                              {1.7F, -1.6F},  {2.3F, 2.1F},  {0.5F, 0.1F},
                                              {1.6F, -1.1F},  {0.03F, 0.01F}};
    float shift = (float)origin;
    for (int i = 0; i < RAY_COUNT; i++)
        rays[i] = (scb_ray){{goals[i][0] - shift, 6 - shift, goals[i][1] - shift},
                            0,
                            {0.001F * (float)i, -1, 0},
                            INFINITY};
}

static scb_status run_probe(scb_cl_scene *gpu, const scb_cl_batch *batch, scb_error *err)
{
    static cl_program programs[SCB_FEATURE_ALL + 1];
    cl_program *program = &programs[gpu->features];
    if (!*program)
        SCB_TRY(scb_cl_build_program(gpu, source, NULL, program, err));
    cl_int code;
    cl_kernel kernel = clCreateKernel(*program, "probe", &code);
    SCB_TRY(scb_cl_check(code, "create a kernel", err));
    scb_cl_launch launch = {
        .arguments = SCB_CL_ARGUMENTS(SCB_CL_BUFFER(batch->rays), SCB_CL_BUFFER(batch->results)),
        .item_count = RAY_COUNT,
        .group_size = RAY_COUNT};
    scb_status status = scb_cl_set_scene_args(gpu, kernel, 2, err);
    if (status == SCB_OK)
        status = scb_cl_enqueue_kernel(gpu, kernel, &launch, NULL, err);
    float results[RAY_COUNT] = {0};
    if (status == SCB_OK)
        status = scb_cl_read_buffer(gpu, batch->results, 0, results, sizeof results, err);
    clReleaseKernel(kernel);
    for (int i = 0; status == SCB_OK && i < RAY_COUNT; i++)
        if (results[i] < 0)
            status = scb_fail(err, SCB_ERR_INVALID, "ray %d hit no real triangle", i);
    return status;
}

/* The batch has a build of its own while no instance leaf is in use. */
static scb_status trace(scb_cl_scene *gpu, const scb_cl_batch *batch, scb_error *err)
{
    scb_hit hits[RAY_COUNT];
    SCB_TRY(run_probe(gpu, batch, err));
    SCB_TRY(scb_cl_intersect(gpu, batch, NULL, err));
    SCB_TRY(scb_cl_read_buffer(gpu, batch->results, 0, hits, sizeof hits, err));
    for (int i = 0; i < RAY_COUNT; i++)
        tally.hits += hits[i].triangle != SCB_NONE;
    return SCB_OK;
}

/* The second pose refits what the first built. A pose may be refused. */
static scb_status trace_posed(scb_cl_scene *gpu, const scb_cl_batch *batch, scb_error *err)
{
    scb_status status = scb_cl_pose(gpu, &(scb_pose){.time = 0.3}, err);
    if (status == SCB_OK)
        status = scb_cl_pose(gpu, &(scb_pose){.time = 0.4}, err);
    if (status == SCB_ERR_OPENCL)
        return status;
    tally.posed += status == SCB_OK;
    tally.refused_poses += status != SCB_OK;
    scb_scene *snapshot;
    scb_cl_snapshot(gpu, NULL, &snapshot, NULL);
    scb_close(snapshot);
    return trace(gpu, batch, err);
}

typedef struct tracer {
    device_session session;
    scb_cl_batch batch;
    scb_cl_load_options options;
} tracer;

/* Pages are as small as they can be. */
static scb_status trace_scene(const tracer *t, const scb_scene *mutant, uint32_t index,
                              scb_error *err)
{
    scb_cl_load_options options = t->options;
    options.scene_index = index;
    scb_cl_scene *gpu;
    scb_status status;
    while ((status = scb_cl_load(mutant, t->session.queue, &options, &gpu, err)) == SCB_ERR_LIMIT &&
           options.max_buffer_bytes)
        options.max_buffer_bytes *= 2;
    SCB_TRY(status);
    tally.scenes++;
    tally.paged += gpu->buffer_count > 2;
    tally.far += gpu->is_far;
    tally.baked += gpu->skips_links;
    status = trace(gpu, &t->batch, err);
    if (status == SCB_OK && gpu->tables->clips.count > 0)
        status = trace_posed(gpu, &t->batch, err);
    scb_cl_unload(gpu);
    return status;
}

/* Closes `mutant`. */
static scb_status trace_mutant(const tracer *t, scb_scene *mutant, double origin, scb_error *err)
{
    scb_ray rays[RAY_COUNT];
    aim(origin, rays);
    cl_int code = clEnqueueWriteBuffer(t->session.queue, t->batch.rays, CL_TRUE, 0, sizeof rays,
                                       rays, 0, NULL, NULL);
    scb_status status = scb_cl_check(code, "write the rays", err);
    for (uint32_t i = 0; status == SCB_OK && i < scb_table_rows(mutant, SCB_TABLE_SCENES); i++)
        status = trace_scene(t, mutant, i, err);
    scb_close(mutant);
    return status;
}

static scb_status open_tracer(tracer *t, scb_error *err)
{
    SCB_TRY(device_open("0", &t->session, err));
    cl_int code;
    t->batch.count = RAY_COUNT;
    t->batch.rays = clCreateBuffer(t->session.context, 0, sizeof(scb_ray[RAY_COUNT]), NULL, &code);
    if (code == CL_SUCCESS)
        t->batch.results =
            clCreateBuffer(t->session.context, 0, sizeof(scb_hit[RAY_COUNT]), NULL, &code);
    return scb_cl_check(code, "create a buffer", err);
}

/* With all features that are not the load's own, few programs serve all mutants. */
static scb_cl_load_options way_to_load(uint64_t seed)
{
    bool is_paged = seed / 2 % 2;
    return (scb_cl_load_options){.flags = SCB_CL_LOAD_SCENE_INDEX,
                                 .leaf_cache = seed % 2 ? SCB_LEAF_CACHE_ON : SCB_LEAF_CACHE_OFF,
                                 .extra_features =
                                     SCB_FEATURE_ALL & ~(SCB_FEATURE_LEAF_CACHE | SCB_FEATURE_FAR |
                                                         (is_paged ? 0 : SCB_FEATURE_PAGES)),
                                 .spare_instances = 1,
                                 .max_buffer_bytes = is_paged ? 4096 : 0};
}

static void report(uint64_t count, const char *device)
{
    printf("traced %llu mutants on %s: %u scenes, %u paged, %u far, %u baked, %u posed, %u poses "
           "refused, %u hits\nchanged:",
           (unsigned long long)count, device, tally.scenes, tally.paged, tally.far, tally.baked,
           tally.posed, tally.refused_poses, tally.hits);
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_describe_table(table)->name)
            printf(" %s=%u", scb_describe_table(table)->name, tally.changes[table]);
    printf("\n");
}

/* In turn, the older tables that hold something of version 1.1, and all that it added. */
static uint32_t favoured_table(uint64_t seed)
{
    static const uint32_t older[] = {SCB_TABLE_IMAGES, SCB_TABLE_TEXELS,    SCB_TABLE_BVH_NODES,
                                     SCB_TABLE_MESHES, SCB_TABLE_INSTANCES, SCB_TABLE_BVH_LEAVES};
    enum { OLDER_COUNT = sizeof older / sizeof *older };
    uint32_t turn = (uint32_t)(seed % (OLDER_COUNT + SCB_TABLE_COUNT - SCB_TABLE_UNITS));
    return turn < OLDER_COUNT ? older[turn] : SCB_TABLE_UNITS + turn - OLDER_COUNT;
}

static scb_status trace_all(uint64_t count, uint64_t first_seed, scb_error *err)
{
    const specimen_size sizes[] = {SPECIMEN_LIVELY, SPECIMEN_LIVELY_FAR, SPECIMEN_NESTED,
                                   SPECIMEN_LIVELY_FAR, SPECIMEN_LIVELY};
    enum { SIZE_COUNT = sizeof sizes / sizeof *sizes };
    static scb_scene *originals[SIZE_COUNT];
    static tracer t;
    for (size_t i = 0; i < SIZE_COUNT; i++)
        SCB_TRY(specimen_build(sizes[i], &originals[i], err));
    SCB_TRY(open_tracer(&t, err));
    t.options = way_to_load(0);
    if (count == 0)
        return trace_mutant(&t, make_broken(originals[2]), 0, err);
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        fprintf(stderr, "seed %llu\n", (unsigned long long)seed);
        size_t which = seed % SIZE_COUNT;
        if (scb_table_rows(originals[which], favoured_table(seed)) == 0)
            which = 1; /* It has every table. */
        const scb_scene *original = originals[which];
        scb_scene *mutant = make_mutant(original, favoured_table(seed), seed);
        for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
            tally.changes[table] += differs(original, mutant, table);
        t.options = way_to_load(seed);
        SCB_TRY(trace_mutant(&t, mutant, sizes[which].origin, err));
    }
    report(count, t.session.device.name);
    return SCB_OK;
}

int main(int argc, char **argv)
{
    scb_error err = {.message = "usage: trace_mutants COUNT [FIRST_SEED]"};
    uint64_t first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    if (argc > 1 && trace_all(strtoull(argv[1], NULL, 10), first_seed, &err) == SCB_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
