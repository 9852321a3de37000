/* An OBJ's material library, with the PBR statements, and its images. */
#include "export/obj/obj.h"

#include "base/hash_index.h"

#include <stdio.h>
#include <string.h>

/* Leaves room for a suffix. */
#define MAX_WORD_BYTES (OBJ_MAX_NAME_BYTES - 48)

obj_name obj_make_name(const char *text)
{
    obj_name out;
    size_t length = strnlen(text, MAX_WORD_BYTES);
    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        out.text[i] =
            (char)(byte <= ' ' || byte == 127 || byte == '#' || byte == '\\' ? '_' : byte);
    }
    out.text[length] = 0;
    return out;
}

/* Numbers the name if it is taken. `taken` keeps the last number tried on each name. */
static bool make_distinct(scb_dict *taken, obj_name *name)
{
    obj_name plain = *name;
    size_t length = strlen(plain.text);
    uint32_t number = scb_dict_get_name(taken, plain.text);
    if (number == SCB_NONE)
        return scb_dict_set_name(taken, plain.text, 1);
    while (scb_dict_get_name(taken, name->text) != SCB_NONE)
        snprintf(name->text + length, sizeof name->text - length, "_%u", ++number);
    return scb_dict_set_name(taken, plain.text, number) && scb_dict_set_name(taken, name->text, 1);
}

scb_status mtl_name_materials(const export_job *job, obj_name *names)
{
    size_t count = job->counts[SCB_TABLE_MATERIALS];
    scb_dict taken = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i <= count; i++) {
        const char *given =
            i < count ? scb_get_name(job->scene, job->materials[i].name) : "default";
        names[i] = obj_make_name(given[0] ? given : "material");
        has_memory = make_distinct(&taken, &names[i]);
    }
    scb_dict_free(&taken);
    return has_memory ? SCB_OK : scb_fail_memory(job->err);
}

/* Most programs know only `d`, and at 0 would show no glass at all. */
#define GLASS_CLEARNESS 0.75F

#define BIT(number) ((uint64_t)1 << (number))
#define WRITTEN_SLOTS                                                                              \
    (BIT(SCB_MAP_BASE_COLOUR) | BIT(SCB_MAP_METALLIC_ROUGHNESS) | BIT(SCB_MAP_NORMAL) |            \
     BIT(SCB_MAP_EMISSION) | BIT(MATERIAL_SLOT(CLEARCOAT)) |                                       \
     BIT(MATERIAL_SLOT(CLEARCOAT_ROUGHNESS)) | BIT(MATERIAL_SLOT(SHEEN_COLOUR)) |                  \
     BIT(MATERIAL_SLOT(SPECULAR_COLOUR)))

typedef struct mtl_writer {
    const export_job *job;
    scb_png *pngs;
    obj_name *png_names;
    export_text text;
} mtl_writer;

static scb_status name_images(mtl_writer *mtl)
{
    SCB_TRY(export_encode_pngs(mtl->job, WRITTEN_SLOTS, &mtl->pngs));
    for (size_t i = 0; i < export_png_count(mtl->job); i++)
        if (mtl->pngs[i].count > 0)
            mtl->png_names[i] = mtl_image_name(mtl->job, &mtl->pngs[i]);
    return SCB_OK;
}

static void put_colour(export_text *text, const char *statement, const float *colour, float gain)
{
    text_print(text, "%s %.9g %.9g %.9g\n", statement, gain * colour[0], gain * colour[1],
               gain * colour[2]);
}

static void put_map(mtl_writer *mtl, const char *statement, const export_material *material,
                    uint32_t slot)
{
    if (material->textures[slot] == SCB_NONE)
        return;
    export_text *text = &mtl->text;
    const scb_texture *texture = &mtl->job->textures[material->textures[slot]];
    const float(*m)[3] = texture->transform;
    if (texture->uv_set != 0 || m[0][1] != 0 || m[1][0] != 0)
        export_warn(mtl->job,
                    "a texture loses its rotation or second UV set, which OBJ cannot hold");
    if (texture->wrap[0] != texture->wrap[1] || texture->wrap[0] == SCB_WRAP_MIRROR)
        export_warn(mtl->job, "a texture repeats, since OBJ cannot mirror it or clamp one axis");
    text_put(text, statement);
    if (slot == SCB_MAP_NORMAL)
        text_print(text, " -bm %.9g", material->record.normal_scale);
    if (m[0][0] != 1 || m[1][1] != 1 || m[0][2] != 0 || m[1][2] != 0)
        text_print(text, " -s %.9g %.9g 1 -o %.9g %.9g 0", m[0][0], m[1][1], m[0][2],
                   1 - (double)m[1][1] - m[1][2]);
    if (texture->wrap[0] == SCB_WRAP_CLAMP && texture->wrap[1] == SCB_WRAP_CLAMP)
        text_put(text, " -clamp on");
    text_print(text, " %s\n",
               mtl->png_names[export_png_of(mtl->job, material->textures[slot], slot)].text);
}

static bool is_black(const float colour[3])
{
    return !(colour[0] > 0 || colour[1] > 0 || colour[2] > 0);
}

static void put_layers(mtl_writer *mtl, const export_material *material)
{
    const float(*parameters)[3] = material->parameters;
    const float *sheen = parameters[SCB_PARAMETER_SHEEN_COLOUR];
    const float *anisotropy = parameters[SCB_PARAMETER_ANISOTROPY];
    float coat_roughness = parameters[SCB_PARAMETER_CLEARCOAT_ROUGHNESS][0];
    if (parameters[SCB_PARAMETER_CLEARCOAT][0] > 0) {
        text_print(&mtl->text, "Pc %.9g\nPcr %.9g\n", parameters[SCB_PARAMETER_CLEARCOAT][0],
                   coat_roughness);
        put_map(mtl, "map_Pc -imfchan r", material, MATERIAL_SLOT(CLEARCOAT));
        if (coat_roughness > 0)
            put_map(mtl, "map_Pcr -imfchan g", material, MATERIAL_SLOT(CLEARCOAT_ROUGHNESS));
    }
    if (!is_black(sheen)) {
        put_colour(&mtl->text, "Ps", sheen, 1);
        put_map(mtl, "map_Ps", material, MATERIAL_SLOT(SHEEN_COLOUR));
    }
    if (anisotropy[0] > 0)
        text_print(&mtl->text, "aniso %.9g\nanisor %.9g\n", anisotropy[0],
                   anisotropy[1] / (2 * M_PI));
    put_map(mtl, "map_Ks", material, MATERIAL_SLOT(SPECULAR_COLOUR));
}

static void report_losses(const export_job *job)
{
    const uint64_t kept = BIT(SCB_PARAMETER_CLEARCOAT) | BIT(SCB_PARAMETER_CLEARCOAT_ROUGHNESS) |
                          BIT(SCB_PARAMETER_SHEEN_COLOUR) | BIT(SCB_PARAMETER_ANISOTROPY) |
                          BIT(SCB_PARAMETER_THICKNESS);
    uint64_t lost = 0;
    bool loses_maps = false;
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_MATERIALS]; id++) {
        export_material material = export_get_material(job, id);
        for (uint32_t slot = 0; slot < MATERIAL_SLOT_COUNT; slot++)
            loses_maps |= material.textures[slot] != SCB_NONE && !(WRITTEN_SLOTS & BIT(slot));
        float *sheen_roughness = material.parameters[SCB_PARAMETER_SHEEN_ROUGHNESS];
        if (*sheen_roughness == 0.5F) /* It is read back as that. */
            *sheen_roughness = 0;
        for (uint32_t i = 0; i < 3 * SCB_PARAMETER_COUNT; i++)
            if (material.parameters[i / 3][i % 3] !=
                scb_describe_parameter(i / 3)->default_value[i % 3])
                lost |= BIT(i / 3) & ~kept;
    }
    for (uint32_t i = 0; i < SCB_PARAMETER_COUNT; i++)
        if (lost & BIT(i))
            export_warn(job, "left out: %s, which MTL cannot hold",
                        scb_describe_parameter(i)->name);
    if (loses_maps)
        export_warn(job, "left out: maps that MTL has no statement for");
    if (job->counts[SCB_TABLE_VARIANTS])
        export_warn(job, "left out: material variants, which MTL cannot hold");
}

static void put_material(mtl_writer *mtl, const char *name, const export_material *whole)
{
    const scb_material *material = &whole->record;
    export_text *text = &mtl->text;
    bool is_glass = material->transmission > 0;
    bool has_alpha = material->alpha_mode != SCB_ALPHA_OPAQUE;
    float opacity = has_alpha ? material->base_colour[3] : 1;
    text_print(text, "newmtl %s\nillum %d\n", name,
               !is_glass                              ? 2
               : material->flags & SCB_MATERIAL_SOLID ? 7
                                                      : 4);
    put_colour(text, "Kd", material->base_colour, 1);
    put_colour(text, "Ke", material->emission, material->emission_strength);
    if (is_glass)
        put_colour(text, "Tf", material->base_colour, 1);
    /* The Blinn-Phong exponent of the same highlight, for readers that lack Pr. */
    double exponent = fmax(0, fmin(2 / pow(material->roughness, 4) - 2, 1000));
    text_print(text, "Ns %.6g\nPr %.9g\nPm %.9g\nNi %.9g\nd %.9g\n", exponent, material->roughness,
               material->metallic, material->ior,
               is_glass ? 1 - GLASS_CLEARNESS * export_clamp(material->transmission) : opacity);
    if (is_glass)
        text_print(text, "Pt %.9g\n", material->transmission);
    put_layers(mtl, whole);
    /* A reader takes a factor of 0 beside a map as "the map alone". */
    if (!is_black(material->base_colour))
        put_map(mtl, "map_Kd", whole, SCB_MAP_BASE_COLOUR);
    if (has_alpha)
        put_map(mtl, "map_d -imfchan m", whole, SCB_MAP_BASE_COLOUR);
    if (!is_black(material->emission) && material->emission_strength > 0)
        put_map(mtl, "map_Ke", whole, SCB_MAP_EMISSION);
    if (material->roughness > 0)
        put_map(mtl, "map_Pr -imfchan g", whole, SCB_MAP_METALLIC_ROUGHNESS);
    if (material->metallic > 0)
        put_map(mtl, "map_Pm -imfchan b", whole, SCB_MAP_METALLIC_ROUGHNESS);
    put_map(mtl, "norm", whole, SCB_MAP_NORMAL);
    text_put(text, "\n");
}

static scb_status write_library(mtl_writer *mtl, const obj_name *names, bool with_none)
{
    const export_job *job = mtl->job;
    uint32_t count = job->counts[SCB_TABLE_MATERIALS];
    SCB_TRY(name_images(mtl));
    for (uint32_t i = 0; i < count; i++) {
        export_material material = export_get_material(job, i);
        put_material(mtl, names[i].text, &material);
    }
    report_losses(job);
    if (with_none)
        text_print(&mtl->text, "newmtl %s\nKd 0.8 0.8 0.8\n", names[count].text);
    SCB_TRY(text_check(&mtl->text, job->err));
    return obj_write_side_files(job, mtl->text.chars.items, mtl->text.chars.count, mtl->pngs);
}

scb_status mtl_write(const export_job *job, const obj_name *names, bool with_none)
{
    mtl_writer mtl = {job, .png_names = scb_allocate(export_png_count(job), sizeof(obj_name))};
    scb_status status =
        mtl.png_names ? write_library(&mtl, names, with_none) : scb_fail_memory(job->err);
    export_free_pngs(job, mtl.pngs);
    free(mtl.png_names);
    free(mtl.text.chars.items);
    return status;
}
