/* From the fields of hits to their rows in a typed table. */
#include "base/error.h"
#include "base/parallel.h"

#include <sceneblob/arrays.h>

#include <string.h>

uint32_t scb_user_row_fields(const scb_table_view *table)
{
    switch (table->kind) {
    case SCB_ROWS_PER_MESH:
        return 1U << SCB_HIT_MESH;
    case SCB_ROWS_PER_INSTANCE:
        return 1U << SCB_HIT_INSTANCE;
    case SCB_ROWS_PER_MATERIAL:
        return 1U << SCB_HIT_MATERIAL;
    case SCB_ROWS_PER_TRIANGLE:
        return 1U << SCB_HIT_MESH | 1U << SCB_HIT_TRIANGLE;
    case SCB_ROWS_PER_VERTEX:
        return 1U << SCB_HIT_MESH | 1U << SCB_HIT_VERTICES;
    default:
        return 0;
    }
}

typedef struct gathering {
    const scb_table_view *table;
    const scb_cl_hit_outputs *hits;
    uint32_t fields;
    char *rows;
} gathering;

static inline void read_field(const gathering *g, uint32_t field, uint64_t hit, void *out,
                              size_t size_bytes)
{
    const scb_cl_output *array = &g->hits->fields[field];
    int64_t stride_bytes = array->stride_bytes ? array->stride_bytes : (int64_t)size_bytes;
    if (g->fields >> field & 1)
        memcpy(out, (const char *)array->data + (int64_t)hit * stride_bytes, size_bytes);
}

static scb_status gather(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const gathering *g = context;
    size_t row_bytes = g->table->row_bytes;
    uint32_t corner_count = g->table->kind == SCB_ROWS_PER_VERTEX ? 3 : 1;
    char *to = g->rows + first * corner_count * row_bytes;
    scb_hit_info info = {0};
    for (uint64_t hit = first; hit < end; hit++) {
        read_field(g, SCB_HIT_MESH, hit, &info.placement.mesh, sizeof(uint32_t));
        read_field(g, SCB_HIT_INSTANCE, hit, &info.placement.instance, sizeof(uint32_t));
        read_field(g, SCB_HIT_MATERIAL, hit, &info.material, sizeof info.material);
        read_field(g, SCB_HIT_TRIANGLE, hit, &info.triangle, sizeof info.triangle);
        read_field(g, SCB_HIT_VERTICES, hit, info.vertices, sizeof info.vertices);
        for (uint32_t corner = 0; corner < corner_count; corner++, to += row_bytes) {
            uint64_t row = scb_find_user_row(g->table, &info, corner);
            if (row == SCB_NO_ROW)
                memset(to, 0, row_bytes);
            else
                memcpy(to, (const char *)g->table->rows + row * row_bytes, row_bytes);
        }
    }
    return SCB_OK;
}

scb_status scb_gather_user_rows(const scb_table_view *table, const scb_cl_hit_outputs *hits,
                                uint64_t count, void *rows, scb_error *err)
{
    enum { BLOCK_HITS = 1 << 14 };
    if (!table || !hits || (count && !rows))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the table, the hits or the rows are NULL");
    gathering g = {table, hits, scb_user_row_fields(table), rows};
    if (!g.fields)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the table \"%s\" is %s, so a hit has no row in it",
                        table->name, scb_rows_kind_name(table->kind));
    for (uint32_t field = 0; count && field < SCB_HIT_FIELD_COUNT; field++)
        if (g.fields >> field & 1 && !hits->fields[field].data)
            return scb_fail(err, SCB_ERR_ARGUMENT, "the table \"%s\" needs the hits' field %s",
                            table->name, scb_get_hit_field(field)->name);
    return scb_parallel_for(gather, &g, count, BLOCK_HITS, 0, err);
}
