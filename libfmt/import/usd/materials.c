/* The material of a gprim. Sidedness and display colours belong to the gprim in USD and to the
 * material here, so one Material prim can give several. */
#include "import/usd/usd.h"

/* What tells materials apart. It has no padding. */
typedef struct material_key {
    uint32_t base; /* The material that this varies, or SCB_NONE. */
    uint32_t prim;
    uint32_t flags;
    uint32_t varying; /* Bit 0: the colour is at the vertices. Bit 1: the opacity is. */
    float colour[4];
} material_key;

static scb_status remember(usd_reader *reader, const material_key *key, uint32_t index)
{
    bool stored = scb_dict_set(&reader->known_materials, key, sizeof *key, index);
    return stored ? SCB_OK : import_fail_memory(reader->context);
}

static usd_material display_material(void)
{
    usd_material material = {"displayColor",
                             import_default_material(),
                             {.colour = "displayColor", .opacity = "displayOpacity"}};
    material.whole.record = material_of_none();
    material.whole.record.flags = 0;
    return material;
}

/* Gives an index into the reader's surfaces. `prim` may be NULL. */
static scb_status read_material(usd_reader *reader, const usd_prim *prim, uint32_t *out)
{
    material_key key = {
        SCB_NONE, prim ? (uint32_t)(prim - reader->prims.items) : SCB_NONE, 0, 0, {0}};
    *out = scb_dict_get(&reader->known_materials, &key, sizeof key);
    if (*out != SCB_NONE)
        return SCB_OK;
    const usd_prim *shader = prim ? usd_follow(reader, prim, "surface") : NULL;
    bool is_displaced = prim && usd_number(reader, prim, "isDisplaced", 0) != 0;
    if (shader && usd_starts(shader->type, "ND_surfacematerial")) {
        is_displaced |= usd_follow(reader, shader, "displacementshader") != NULL;
        shader = usd_follow(reader, shader, "surfaceshader");
    }
    usd_material material = {.whole = import_default_material()};
    bool is_known = false;
    if (shader)
        SCB_TRY(usd_read_surface(reader, shader, &material, &is_known));
    if (!is_known)
        material = display_material();
    if (prim)
        material.name = prim->name;
    import_leave_out(reader->context, "unknown surface shader", prim && !is_known);
    import_leave_out(reader->context, "displacement shader", is_displaced);
    *out = (uint32_t)reader->surfaces.count;
    if (!SCB_PUSH(&reader->surfaces, material))
        return import_fail_memory(reader->context);
    return remember(reader, &key, *out);
}

/* Puts a primvar's value into `factors` if it is the same everywhere, and else ones. */
static bool take_primvar(const usd_reader *reader, const usd_prim *gprim, const char *name,
                         float *factors, uint32_t count, bool *is_varying)
{
    usd_property values = usd_primvar(reader, gprim, name ? name : "", "", USD_FLOATS);
    /* One that is no array arrives in double precision. */
    usd_property single = usd_primvar(reader, gprim, name ? name : "", "", USD_DOUBLES);
    float narrow[3] = {0};
    if (single.count > 0) {
        usd_vector(reader, gprim, single.name, narrow, 3);
        values = (usd_property){.width = 3, .data = narrow, .count = 1};
    }
    *is_varying = values.count > 1 && values.width >= count;
    if (values.count == 0 || values.width < count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        factors[i] = *is_varying ? 1 : fminf(fmaxf(((const float *)values.data)[i], 0), 1);
    return true;
}

scb_status usd_bind(usd_reader *reader, const usd_prim *gprim, const usd_prim *material,
                    uint32_t *out_index)
{
    material_key key = {0};
    SCB_TRY(read_material(reader, material, &key.base));
    const usd_material *base = &reader->surfaces.items[key.base];
    memcpy(key.colour, base->whole.record.base_colour, sizeof key.colour);
    bool colour_varies = false, opacity_varies = false;
    bool is_plain = !material;
    is_plain &= !take_primvar(reader, gprim, base->needs.colour, key.colour, 3, &colour_varies);
    is_plain &=
        !take_primvar(reader, gprim, base->needs.opacity, key.colour + 3, 1, &opacity_varies);
    key.varying = (uint32_t)colour_varies | (uint32_t)opacity_varies << 1;
    key.flags = usd_number(reader, gprim, "doubleSided", 0) != 0 ? SCB_MATERIAL_DOUBLE_SIDED : 0;
    *out_index = is_plain ? SCB_NONE : scb_dict_get(&reader->known_materials, &key, sizeof key);
    if (is_plain || *out_index != SCB_NONE)
        return SCB_OK;
    usd_material varied = *base;
    scb_material *record = &varied.whole.record;
    record->flags |= key.flags;
    memcpy(record->base_colour, key.colour, sizeof key.colour);
    if (record->alpha_mode == SCB_ALPHA_OPAQUE && (opacity_varies || key.colour[3] < 1))
        record->alpha_mode = SCB_ALPHA_BLEND;
    varied.needs.colour = colour_varies ? base->needs.colour : NULL;
    varied.needs.opacity = opacity_varies ? base->needs.opacity : NULL;
    *out_index = (uint32_t)reader->materials.count;
    if (!SCB_PUSH(&reader->materials, varied))
        return import_fail_memory(reader->context);
    return remember(reader, &key, *out_index);
}
