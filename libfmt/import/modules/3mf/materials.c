/* The materials that the properties of triangles and a slicer's filaments make. */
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
    if (texture->material != SCB_NONE)
        return texture->material;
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
    return texture->material = emit_material(p, texture->name);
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

/* As in the slicers, the first filament stands in for one that is absent. */
uint32_t filament_material(package *p, uint32_t filament)
{
    if (p->filaments.count == 0)
        return SCB_NONE;
    filament = filament >= 1 && filament <= p->filaments.count ? filament : 1;
    char name[32];
    snprintf(name, sizeof name, "filament %u", filament);
    uint32_t material = scb_dict_get_name(&p->colour_materials, name);
    if (material == SCB_NONE) {
        /* A spool's alpha says that it is clear, and would make a print vanish. */
        material = emit_flat_material(p, name, p->filaments.items[filament - 1] | 0xff);
        helper_check(scb_dict_set_name(&p->colour_materials, name, material));
    }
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
    mesh *m = &p->open->mesh;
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
        p->mesh_materials.entries.count < MAX_COLOUR_MATERIALS)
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

void apply_properties(package *p, uint32_t group, const uint32_t indices[3])
{
    property *corners[3];
    const resource *found = look_up(p, group, indices, corners);
    if (found && found->kind == LAYERS)
        found =
            look_up(p, found->group,
                    (uint32_t[]){corners[0]->rgba, corners[1]->rgba, corners[2]->rgba}, corners);
    if (!found || found->kind == LAYERS)
        return;
    mesh *m = &p->open->mesh;
    uint32_t material = material_of(p, found, corners);
    extend_indices(&m->materials, m->corners.count / 3 - 1);
    helper_check(SCB_PUSH(&m->materials, material) &&
                 scb_dict_set(&p->mesh_materials, &material, sizeof material, 0));
}
