/* Meshes, and the materials that their triangles' properties make. */
#include "base/colour.h"
#include "import/modules/3mf/package.h"

#include <stdio.h>

/* Beyond this many, as in a coloured scan, a mesh's colours go to its vertices. */
enum { MAX_COLOUR_MATERIALS = 256 };

static void decode(uint32_t rgba, double out[4])
{
    for (int i = 0; i < 3; i++)
        out[i] = scb_srgb_to_linear((rgba >> (24 - 8 * i) & 0xff) / 255.0);
    out[3] = (rgba & 0xff) / 255.0;
}

/* Ends a shader that has its colour. */
static uint32_t emit_material(package *p, const char *name)
{
    emit_property(USD_DOUBLES, 1, "roughness", (helper_part){&(double){1}, sizeof(double)}, "");
    emit_link("surface", emit_prim(p, name, "UsdPreviewSurface"), "");
    return emit_prim(p, name, "Material");
}

static uint32_t emit_flat_material(package *p, const char *name, uint32_t rgba)
{
    double colour[4];
    decode(rgba, colour);
    emit_property(USD_DOUBLES, 3, "diffuseColor", (helper_part){colour, 3 * sizeof *colour}, "");
    emit_property(USD_DOUBLES, 1, "opacity", (helper_part){colour + 3, sizeof *colour}, "");
    return emit_material(p, name);
}

static uint32_t texture_material(package *p, uint32_t id)
{
    resource *texture = find_resource(p, p->part, id);
    if (!texture || texture->kind != TEXTURE)
        refuse(p, "texture %u is absent", id);
    if (texture->prim != SCB_NONE)
        return texture->prim;
    helper_part file = read_whole_part(p, texture->name);
    /* Without bytes, the reader would look for the image outside the package. */
    if (file.size_bytes > 0)
        emit_property(USD_ASSET, 0, "file", file, texture->name);
    helper_leave_out("missing image", file.size_bytes == 0);
    free((void *)file.data);
    emit_string("wrapS", texture->wrap[0]);
    emit_string("wrapT", texture->wrap[1]);
    emit_string("filtertype", texture->is_nearest ? "closest" : "linear");
    emit_link("diffuseColor", emit_prim(p, "", "UsdUVTexture"), "rgb");
    return texture->prim = emit_material(p, texture->name);
}

/* NULL stands for the colours at the vertices. */
static uint32_t colour_material(package *p, const uint32_t *rgba)
{
    char name[16] = "vertex colours";
    if (rgba)
        snprintf(name, sizeof name, "#%08x", *rgba);
    uint32_t material = scb_dict_get_name(&p->colour_materials, name);
    if (material != SCB_NONE)
        return material;
    if (!rgba) {
        emit_string("varname", "colour");
        emit_link("diffuseColor", emit_prim(p, "", "UsdPrimvarReader_float3"), "result");
    }
    material = rgba ? emit_flat_material(p, name, *rgba) : emit_material(p, name);
    helper_check(scb_dict_set_name(&p->colour_materials, name, material));
    return material;
}

/* Brings an array of `width` floats for each corner up to the latest triangle, with ones. */
static void extend(const mesh *m, float_array *values, size_t width)
{
    helper_check(SCB_RESERVE(values, width * m->corners.count - values->count));
    while (values->count < width * m->corners.count)
        values->items[values->count++] = 1;
}

static uint32_t material_of(package *p, const resource *group, property *const corners[3])
{
    mesh *m = &p->mesh;
    if (group->kind == BASES) {
        if (corners[0]->material == SCB_NONE)
            corners[0]->material = emit_flat_material(p, corners[0]->name, corners[0]->rgba);
        return corners[0]->material;
    }
    if (group->kind == COORDINATES) {
        extend(m, &m->uvs, 2);
        for (size_t i = 0; i < 3; i++)
            memcpy(m->uvs.items + m->uvs.count - 2 * (3 - i), corners[i]->uv,
                   sizeof corners[i]->uv);
        return texture_material(p, group->group);
    }
    if (corners[0]->rgba == corners[1]->rgba && corners[0]->rgba == corners[2]->rgba &&
        m->subsets.count < MAX_COLOUR_MATERIALS)
        return colour_material(p, &corners[0]->rgba);
    extend(m, &m->colours, 3);
    for (size_t i = 0; i < 3; i++) {
        double colour[4];
        decode(corners[i]->rgba, colour);
        for (size_t k = 0; k < 3; k++)
            m->colours.items[m->colours.count - 3 * (3 - i) + k] = (float)colour[k];
    }
    return colour_material(p, NULL);
}

static void add_to_subset(mesh *m, uint32_t material)
{
    uint32_t number = scb_dict_get(&m->subset_of_material, &material, sizeof material);
    if (number == SCB_NONE) {
        number = (uint32_t)m->subsets.count;
        helper_check(SCB_PUSH(&m->subsets, (subset){.material = material}) &&
                     scb_dict_set(&m->subset_of_material, &material, sizeof material, number));
    }
    helper_check(SCB_PUSH(&m->subsets.items[number].faces, (uint32_t)(m->corners.count / 3 - 1)));
}

/* NULL for a group whose properties are not read. */
static const resource *look_up(const package *p, uint32_t id, const uint32_t indices[3],
                               property *out[3])
{
    const resource *group = find_resource(p, p->part, id);
    if (!group || group->kind == OBJECT || group->kind == TEXTURE)
        refuse(p, "property group %u is absent", id);
    if (group->kind == OTHER)
        return NULL;
    for (int i = 0; i < 3; i++) {
        if (indices[i] >= group->count)
            refuse(p, "property group %u has no entry %u", id, indices[i]);
        out[i] = &p->properties.items[group->first + indices[i]];
    }
    return group;
}

void paint_triangle(package *p, uint32_t group, const uint32_t indices[3])
{
    property *corners[3];
    const resource *found = look_up(p, group, indices, corners);
    if (found && found->kind == LAYERS)
        found =
            look_up(p, found->group,
                    (uint32_t[]){corners[0]->rgba, corners[1]->rgba, corners[2]->rgba}, corners);
    if (found && found->kind != LAYERS)
        add_to_subset(&p->mesh, material_of(p, found, corners));
}

static void emit_subsets(package *p)
{
    SCB_ARRAY(uint32_t) prims = {0};
    for (size_t i = 0; i < p->mesh.subsets.count; i++) {
        subset *each = &p->mesh.subsets.items[i];
        emit_string("elementType", "face");
        emit_property(USD_INTEGERS, 1, "indices", ITEMS_OF(each->faces), "");
        emit_link("material", each->material, "");
        helper_check(SCB_PUSH(&prims, emit_prim(p, "", "GeomSubset")));
        free(each->faces.items);
    }
    emit_property(USD_LINKS, 1, "subsets", ITEMS_OF(prims), "");
    free(prims.items);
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

static void emit_corner_values(const mesh *m, const char *name, float_array *values, uint32_t width)
{
    if (values->count == 0)
        return;
    extend(m, values, width);
    emit_property(USD_FLOATS, width, name, ITEMS_OF(*values), "faceVarying");
    free(values->items);
}

uint32_t emit_mesh(package *p, const char *name)
{
    mesh *m = &p->mesh;
    helper_leave_out("slicer-painted triangle", m->painted_count);
    emit_subsets(p);
    emit_points(m);
    emit_corner_values(m, "primvars:colour", &m->colours, 3);
    emit_corner_values(m, "primvars:st", &m->uvs, 2);
    emit_property(USD_INTEGERS, 1, "faceVertexIndices", ITEMS_OF(m->corners), "");
    m->corners.count /= 3;
    for (size_t face = 0; face < m->corners.count; face++)
        m->corners.items[face] = 3;
    emit_property(USD_INTEGERS, 1, "faceVertexCounts", ITEMS_OF(m->corners), "");
    free(m->points.items);
    free(m->corners.items);
    free(m->subsets.items);
    scb_dict_free(&m->subset_of_material);
    *m = (mesh){0};
    return emit_prim(p, name, "Mesh");
}
