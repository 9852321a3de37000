/* Materials, with their textures and images. Factors are brought into glTF's ranges. */
#include "export/glb/glb.h"

#include "io/gltf_material.h"

static scb_status add_image(glb_writer *glb, size_t png, uint32_t id, uint32_t *out)
{
    glb_key key = {GLB_KEY_IMAGE, {png}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    uint32_t view;
    glb_view bytes = {glb->pngs[png].items, .size_bytes = glb->pngs[png].count};
    SCB_TRY(glb_add_view(glb, bytes, &view));
    export_text *json = glb_begin(glb, GLB_IMAGES);
    json_put_integer(json, "bufferView", view);
    json_put_string(json, "mimeType", "image/png");
    glb_put_name(glb, json, glb->job->images[id].name);
    glb_put_extras(glb, json, SCB_TABLE_IMAGES, id, NULL);
    SCB_TRY(glb_end(glb, GLB_IMAGES, out));
    return glb_remember(glb, key, *out);
}

static scb_status add_sampler(glb_writer *glb, const scb_texture *texture, uint32_t *out)
{
    static const uint32_t wraps[] = {[SCB_WRAP_REPEAT] = GLTF_REPEAT,
                                     [SCB_WRAP_CLAMP] = GLTF_CLAMP,
                                     [SCB_WRAP_MIRROR] = GLTF_MIRROR};
    glb_key key = {GLB_KEY_SAMPLER, {texture->wrap[0], texture->wrap[1], texture->filter}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    export_text *json = glb_begin(glb, GLB_SAMPLERS);
    json_put_integer(json, "wrapS", wraps[texture->wrap[0]]);
    json_put_integer(json, "wrapT", wraps[texture->wrap[1]]);
    json_put_integer(json, "magFilter",
                     texture->filter == SCB_FILTER_NEAREST ? GLTF_NEAREST : GLTF_LINEAR);
    SCB_TRY(glb_end(glb, GLB_SAMPLERS, out));
    return glb_remember(glb, key, *out);
}

static scb_status add_texture(glb_writer *glb, uint32_t id, uint32_t slot, uint32_t *out)
{
    const scb_texture *texture = &glb->job->textures[id];
    uint32_t image, sampler;
    SCB_TRY(add_image(glb, export_png_of(glb->job, id, slot), texture->image, &image));
    SCB_TRY(add_sampler(glb, texture, &sampler));
    bool has_extras = scb_get_extras(glb->job->scene, SCB_TABLE_TEXTURES, id);
    glb_key key = {GLB_KEY_TEXTURE, {image, sampler, has_extras ? id : SCB_NONE}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    export_text *json = glb_begin(glb, GLB_TEXTURES);
    json_put_integer(json, "source", image);
    json_put_integer(json, "sampler", sampler);
    glb_put_extras(glb, json, SCB_TABLE_TEXTURES, id, NULL);
    SCB_TRY(glb_end(glb, GLB_TEXTURES, out));
    return glb_remember(glb, key, *out);
}

static void put_transform(glb_writer *glb, export_text *json, const float m[2][3])
{
    bool is_upright = m[0][1] == 0 && m[1][0] == 0;
    if (is_upright && m[0][0] == 1 && m[1][1] == 1 && m[0][2] == 0 && m[1][2] == 0)
        return;
    double angle = is_upright ? 0 : atan2(-(double)m[1][0], (double)m[0][0]);
    if (m[0][0] == 0 && m[1][0] == 0)
        angle = atan2((double)m[0][1], (double)m[1][1]);
    float scale[2] = {(float)(cos(angle) * m[0][0] - sin(angle) * m[1][0]),
                      (float)(sin(angle) * m[0][1] + cos(angle) * m[1][1])};
    if (fabs(cos(angle) * m[0][1] - sin(angle) * m[1][1]) > 1e-5 * fabsf(scale[1]))
        export_warn(glb->job, "a texture transform loses its shear, which glTF cannot hold");
    json_open(json, "extensions", "{");
    glb_open_extension(glb, json, "KHR_texture_transform");
    json_put_floats(json, "offset", (float[]){m[0][2], m[1][2]}, 2);
    json_put_real(json, "rotation", angle);
    json_put_floats(json, "scale", scale, 2);
    text_put(json, "}}");
}

static float *factor_of(const gltf_material_field *field, export_material *material)
{
    return gltf_field_factor(field, &material->record, material->parameters);
}

static bool is_default(const gltf_material_field *field, export_material *material)
{
    if (field->is_map)
        return material->textures[field->slot] == SCB_NONE;
    for (uint32_t i = 0; i < field->count; i++)
        if (factor_of(field, material)[i] != field->fallback)
            return false;
    return true;
}

/* `material` has been through make_allowed. */
static scb_status put_field(glb_writer *glb, export_text *json, const gltf_material_field *field,
                            export_material *material)
{
    const float *factor = factor_of(field, material);
    if ((field->is_map || field->is_parameter) && is_default(field, material))
        return SCB_OK;
    if (field->is_map) {
        uint32_t id = material->textures[field->slot], index;
        SCB_TRY(add_texture(glb, id, field->slot, &index));
        json_open(json, field->key, "{");
        json_put_integer(json, "index", index);
        json_put_integer(json, "texCoord", glb->job->textures[id].uv_set);
        put_transform(glb, json, glb->job->textures[id].transform);
        if (field->factor_key)
            json_put_real(json, field->factor_key, *factor);
        text_put(json, "}");
    } else if (field->count == 1) {
        json_put_real(json, field->key, *factor);
    } else {
        json_put_floats(json, field->key, factor, field->count);
    }
    return SCB_OK;
}

/* Writes the fields that an object of the table holds. */
static scb_status put_fields(glb_writer *glb, export_text *json, const char *object,
                             export_material *material)
{
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++)
        if (strcmp(gltf_material_fields[i].object, object) == 0)
            SCB_TRY(put_field(glb, json, &gltf_material_fields[i], material));
    return SCB_OK;
}

/* Writes each extension that has a field other than its default. */
static scb_status put_extensions(glb_writer *glb, export_text *json, export_material *material)
{
    const char *last = "";
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++) {
        const gltf_material_field *field = &gltf_material_fields[i];
        if (!gltf_field_is_in_extension(field) || is_default(field, material) ||
            strcmp(field->object, last) == 0)
            continue;
        if (!last[0])
            json_open(json, "extensions", "{");
        last = field->object;
        glb_open_extension(glb, json, last);
        SCB_TRY(put_fields(glb, json, last, material));
        text_put(json, "}");
    }
    if (last[0])
        text_put(json, "}");
    return SCB_OK;
}

float glb_split_colour(const float colour[3], float out[3])
{
    float excess = fmaxf(fmaxf(colour[0], colour[1]), fmaxf(colour[2], 1));
    for (int i = 0; i < 3; i++)
        out[i] = export_clamp(colour[i] / excess);
    return excess;
}

/* glTF's unlit material shows its base colour, and has nothing else. */
static void make_unlit(const export_job *job, export_material *material)
{
    export_material plain = export_get_material(job, SCB_NONE);
    const scb_material *given = &material->record;
    scb_material *record = &plain.record;
    record->name = given->name;
    record->flags = given->flags & ~SCB_MATERIAL_SOLID;
    record->alpha_mode = given->alpha_mode;
    record->alpha_cutoff = given->alpha_cutoff;
    for (int i = 0; i < 3; i++)
        record->base_colour[i] = given->emission[i] * given->emission_strength;
    record->base_colour[3] = given->base_colour[3];
    plain.textures[SCB_MAP_BASE_COLOUR] = given->textures[SCB_MAP_EMISSION];
    *material = plain;
}

static void make_allowed(const export_job *job, export_material *material)
{
    scb_material *record = &material->record;
    if (record->flags & SCB_MATERIAL_UNLIT)
        make_unlit(job, material);
    record->emission_strength *= glb_split_colour(record->emission, record->emission);
    /* glTF allows an index of refraction of 0, or from 1 up. */
    if (record->ior != 0)
        record->ior = fmaxf(record->ior, 1);
    /* Only a thickness makes a glTF material a solid. */
    float *thickness = material->parameters[SCB_PARAMETER_THICKNESS];
    if (record->flags & SCB_MATERIAL_SOLID && !(*thickness > 0))
        *thickness = 1;
    scb_units units;
    scb_get_units(job->scene,
                  job->only_scene == SCB_NONE ? scb_default_scene(job->scene) : job->only_scene,
                  &units);
    if (units.metres_per_unit > 0)
        material->parameters[SCB_PARAMETER_ATTENUATION_DISTANCE][0] *= (float)units.metres_per_unit;
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++) {
        const gltf_material_field *field = &gltf_material_fields[i];
        float *factor = factor_of(field, material);
        for (uint32_t k = 0; k < field->count; k++)
            factor[k] = factor[k] > field->min ? fminf(factor[k], field->max) : field->min;
    }
}

/* glTF derives a mesh's missing tangents only from a normal map, so this gives a flat one. */
static scb_status put_flat_normals(glb_writer *glb, export_text *json)
{
    glb_key key = {GLB_KEY_FLAT_NORMALS, {0}};
    uint32_t index;
    if (!glb_recall(glb, key, &index)) {
        scb_png png = {0};
        scb_png_pixels flat = {(const uint8_t[]){128, 128, 255, 255}, 1, 1, 4};
        scb_status status = scb_encode_png(&flat, &png, glb->job->err);
        if (!SCB_PUSH(&glb->owned, png.items)) {
            free(png.items);
            return scb_fail_memory(glb->job->err);
        }
        SCB_TRY(status);
        SCB_TRY(glb_add_view(glb, (glb_view){png.items, .size_bytes = png.count}, &index));
        json_put_integer(glb_begin(glb, GLB_IMAGES), "bufferView", index);
        json_put_string(&glb->texts[GLB_IMAGES], "mimeType", "image/png");
        SCB_TRY(glb_end(glb, GLB_IMAGES, &index));
        json_put_integer(glb_begin(glb, GLB_TEXTURES), "source", index);
        SCB_TRY(glb_end(glb, GLB_TEXTURES, &index));
        SCB_TRY(glb_remember(glb, key, index));
    }
    json_open(json, "normalTexture", "{\"scale\":0.0");
    json_put_integer(json, "index", index);
    json_open(json, "extras", "{\"" GLTF_EXTRA_DEFAULT "\":true}}");
    return SCB_OK;
}

static scb_status add_material(glb_writer *glb, uint32_t id)
{
    static const char *const alpha_modes[] = {
        [SCB_ALPHA_OPAQUE] = "OPAQUE", [SCB_ALPHA_MASK] = "MASK", [SCB_ALPHA_BLEND] = "BLEND"};
    export_material material = export_get_material(glb->job, id);
    const scb_material *record = &material.record;
    make_allowed(glb->job, &material);
    export_text *json = glb_begin(glb, GLB_MATERIALS);
    json_open(json, GLTF_PBR, "{");
    SCB_TRY(put_fields(glb, json, GLTF_PBR, &material));
    text_put(json, "}");
    json_put_string(json, "alphaMode", alpha_modes[record->alpha_mode]);
    json_open(json, "doubleSided", record->flags & SCB_MATERIAL_DOUBLE_SIDED ? "true" : "false");
    glb_put_name(glb, json, record->name);
    if (record->alpha_cutoff != 0.5F)
        json_put_real(json, "alphaCutoff", fmaxf(record->alpha_cutoff, 0));
    SCB_TRY(put_fields(glb, json, "", &material));
    if (id != SCB_NONE && glb->materials[id].needs_flat_normals)
        SCB_TRY(put_flat_normals(glb, json));
    SCB_TRY(put_extensions(glb, json, &material));
    if (record->flags & SCB_MATERIAL_UNLIT) {
        json_open(json, "extensions", "{");
        glb_open_extension(glb, json, "KHR_materials_unlit");
        text_put(json, "}}");
    }
    export_text own = {0};
    if (id == SCB_NONE)
        json_open(&own, GLTF_EXTRA_DEFAULT, "true");
    glb_put_extras(glb, json, SCB_TABLE_MATERIALS, id, &own);
    return glb_end(glb, GLB_MATERIALS, NULL);
}

scb_status glb_add_materials(glb_writer *glb)
{
    SCB_TRY(export_encode_pngs(glb->job, UINT64_MAX, &glb->pngs));
    for (uint32_t i = 0; i < glb->job->counts[SCB_TABLE_MATERIALS]; i++)
        SCB_TRY(add_material(glb, i));
    return glb->uses_default_material ? add_material(glb, SCB_NONE) : SCB_OK;
}
