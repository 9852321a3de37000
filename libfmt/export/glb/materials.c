/* Materials, with their textures and images. Factors are brought into glTF's ranges. */
#include "export/glb/glb.h"

#include "io/gltf_material.h"

static scb_status add_image(glb_writer *glb, size_t png, uint32_t name, uint32_t *out)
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
    glb_put_name(glb, json, name);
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

static scb_status add_texture(glb_writer *glb, const scb_texture *texture, size_t png,
                              uint32_t *out)
{
    uint32_t image, sampler;
    SCB_TRY(add_image(glb, png, glb->job->images[texture->image].name, &image));
    SCB_TRY(add_sampler(glb, texture, &sampler));
    glb_key key = {GLB_KEY_TEXTURE, {image, sampler}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    export_text *json = glb_begin(glb, GLB_TEXTURES);
    json_put_integer(json, "source", image);
    json_put_integer(json, "sampler", sampler);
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

/* `material` has been through make_allowed. */
static scb_status put_field(glb_writer *glb, export_text *json, const gltf_material_field *field,
                            scb_material *material)
{
    const float *factor = gltf_field_factor(field, material);
    if (field->is_map) {
        if (material->textures[field->slot] == SCB_NONE)
            return SCB_OK;
        const scb_texture *texture = &glb->job->textures[material->textures[field->slot]];
        uint32_t index;
        SCB_TRY(add_texture(glb, texture, export_png_of(glb->job, material, field->slot), &index));
        json_open(json, field->key, "{");
        json_put_integer(json, "index", index);
        json_put_integer(json, "texCoord", texture->uv_set);
        put_transform(glb, json, texture->transform);
        if (field->factor_key)
            json_put_real(json, field->factor_key, *factor);
        text_put(json, "}");
    } else if (field->flag) {
        json_put_integer(json, field->key, (material->flags & field->flag) != 0);
    } else if (field->count == 1) {
        json_put_real(json, field->key, *factor);
    } else {
        json_put_floats(json, field->key, factor, field->count);
    }
    return SCB_OK;
}

/* Writes the fields that an object of the table holds. */
static scb_status put_fields(glb_writer *glb, export_text *json, const char *object,
                             scb_material *material)
{
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++)
        if (strcmp(gltf_material_fields[i].object, object) == 0)
            SCB_TRY(put_field(glb, json, &gltf_material_fields[i], material));
    return SCB_OK;
}

static bool is_default(const gltf_material_field *field, scb_material *material)
{
    if (field->is_map)
        return material->textures[field->slot] == SCB_NONE;
    for (uint32_t i = 0; i < field->count; i++)
        if (gltf_field_factor(field, material)[i] != field->fallback)
            return false;
    return !(material->flags & field->flag);
}

/* Writes each extension that has a field other than its default. */
static scb_status put_extensions(glb_writer *glb, export_text *json, scb_material *material)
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

static void make_allowed(scb_material *material)
{
    material->emission_strength *= glb_split_colour(material->emission, material->emission);
    /* glTF allows an index of refraction of 0, or from 1 up. */
    if (material->ior != 0)
        material->ior = fmaxf(material->ior, 1);
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++) {
        const gltf_material_field *field = &gltf_material_fields[i];
        float *factor = gltf_field_factor(field, material);
        for (uint32_t k = 0; k < field->count; k++)
            factor[k] = factor[k] > field->min ? fminf(factor[k], field->max) : field->min;
    }
}

static scb_status add_material(glb_writer *glb, scb_material material)
{
    static const char *const alpha_modes[] = {
        [SCB_ALPHA_OPAQUE] = "OPAQUE", [SCB_ALPHA_MASK] = "MASK", [SCB_ALPHA_BLEND] = "BLEND"};
    make_allowed(&material);
    export_text *json = glb_begin(glb, GLB_MATERIALS);
    json_open(json, GLTF_PBR, "{");
    SCB_TRY(put_fields(glb, json, GLTF_PBR, &material));
    text_put(json, "}");
    json_put_string(json, "alphaMode", alpha_modes[material.alpha_mode]);
    json_open(json, "doubleSided", material.flags & SCB_MATERIAL_DOUBLE_SIDED ? "true" : "false");
    glb_put_name(glb, json, material.name);
    if (material.alpha_cutoff != 0.5F)
        json_put_real(json, "alphaCutoff", fmaxf(material.alpha_cutoff, 0));
    SCB_TRY(put_fields(glb, json, "", &material));
    SCB_TRY(put_extensions(glb, json, &material));
    return glb_end(glb, GLB_MATERIALS, NULL);
}

scb_status glb_add_materials(glb_writer *glb)
{
    SCB_TRY(export_encode_pngs(glb->job, &glb->pngs));
    for (uint32_t i = 0; i < glb->job->counts[SCB_TABLE_MATERIALS]; i++)
        SCB_TRY(add_material(glb, glb->job->materials[i]));
    return SCB_OK;
}
