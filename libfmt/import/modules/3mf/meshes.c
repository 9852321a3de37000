/* An object's mesh, or a stretch of it, as a prim. */
#include "base/sizes.h"
#include "import/modules/3mf/package.h"

typedef struct subset {
    uint32_t material;
    index_array faces;
} subset;

static index_array copy_indices(const index_array *from, size_t first, size_t end)
{
    index_array copy = {0};
    for (size_t i = first; i < end && i < from->count; i++)
        helper_check(SCB_PUSH(&copy, from->items[i]));
    return copy;
}

/* Empty if none of these has a value. Otherwise, those that have none are 1. */
static float_array copy_floats(const float_array *from, size_t first, size_t end)
{
    float_array copy = {0};
    for (size_t i = first; i < end && first < from->count; i++)
        helper_check(SCB_PUSH(&copy, i < from->count ? from->items[i] : 1));
    return copy;
}

/* A whole mesh keeps all its vertices. Those of a slicer's volume lie together. */
static mesh copy_stretch(const mesh *whole, size_t first, size_t end)
{
    mesh m = {.needs_double = whole->needs_double,
              .corners = copy_indices(&whole->corners, 3 * first, 3 * end),
              .colours = copy_floats(&whole->colours, 9 * first, 9 * end),
              .uvs = copy_floats(&whole->uvs, 6 * first, 6 * end),
              .materials = copy_indices(&whole->materials, first, end),
              .paint = copy_indices(&whole->paint, first, end)};
    size_t low = 0, high = whole->points.count / 3 - 1;
    if (m.corners.count < whole->corners.count) {
        low = high;
        high = 0;
        for (size_t i = 0; i < m.corners.count; i++) {
            low = scb_smaller(low, m.corners.items[i]);
            high = scb_larger(high, m.corners.items[i]);
        }
        for (size_t i = 0; i < m.corners.count; i++)
            m.corners.items[i] -= (uint32_t)low;
    }
    size_t count = 3 * (high + 1 - low);
    helper_check(SCB_RESERVE(&m.points, count));
    memcpy(m.points.items, whole->points.items + 3 * low, count * sizeof *m.points.items);
    m.points.count = count;
    return m;
}

/* Ends prims, so it comes before the mesh's other properties. */
static void emit_subsets(package *p, const index_array *materials)
{
    SCB_ARRAY(subset) subsets = {0};
    scb_dict subset_of_material = {0};
    for (uint32_t face = 0; face < materials->count; face++) {
        uint32_t material = materials->items[face];
        if (material == SCB_NONE)
            continue;
        uint32_t number = scb_dict_get(&subset_of_material, &material, sizeof material);
        if (number >= subsets.count) {
            number = (uint32_t)subsets.count;
            helper_check(SCB_PUSH(&subsets, (subset){.material = material}) &&
                         scb_dict_set(&subset_of_material, &material, sizeof material, number));
        }
        helper_check(SCB_PUSH(&subsets.items[number].faces, face));
    }
    index_array prims = {0};
    for (size_t i = 0; i < subsets.count; i++) {
        emit_string("elementType", "face");
        emit_property(USD_INTEGERS, 1, "indices", ITEMS_OF(subsets.items[i].faces), "");
        emit_link("material", subsets.items[i].material, "");
        helper_check(SCB_PUSH(&prims, emit_prim(p, "", "GeomSubset")));
        free(subsets.items[i].faces.items);
    }
    emit_property(USD_LINKS, 1, "subsets", ITEMS_OF(prims), "");
    free(prims.items);
    free(subsets.items);
    scb_dict_free(&subset_of_material);
}

static void emit_points(const mesh *m)
{
    if (m->needs_double) {
        emit_property(USD_DOUBLES, 3, "points", ITEMS_OF(m->points), "");
        return;
    }
    float *narrow = helper_allocate(m->points.count, sizeof *narrow);
    for (size_t i = 0; i < m->points.count; i++)
        narrow[i] = (float)m->points.items[i];
    emit_property(USD_FLOATS, 3, "points", (helper_part){narrow, m->points.count * sizeof *narrow},
                  "");
    free(narrow);
}

uint32_t emit_mesh(package *p, const mesh *whole, size_t first, size_t end, const char *name,
                   uint32_t filament)
{
    mesh m = copy_stretch(whole, first, end);
    apply_paint(p, &m);
    uint32_t material = filament_material(p, filament);
    emit_subsets(p, &m.materials);
    emit_link("material", material, "");
    emit_points(&m);
    if (m.colours.count > 0)
        emit_property(USD_FLOATS, 3, "primvars:colour", ITEMS_OF(m.colours), "faceVarying");
    if (m.uvs.count > 0)
        emit_property(USD_FLOATS, 2, "primvars:st", ITEMS_OF(m.uvs), "faceVarying");
    emit_property(USD_INTEGERS, 1, "faceVertexIndices", ITEMS_OF(m.corners), "");
    m.corners.count /= 3;
    for (size_t face = 0; face < m.corners.count; face++)
        m.corners.items[face] = 3;
    emit_property(USD_INTEGERS, 1, "faceVertexCounts", ITEMS_OF(m.corners), "");
    free(m.points.items);
    free(m.corners.items);
    free(m.colours.items);
    free(m.uvs.items);
    free(m.materials.items);
    free(m.paint.items);
    return emit_prim(p, name, "Mesh");
}
