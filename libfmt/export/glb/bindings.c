/* How a primitive names its material and that material's variants, and what they need of it. */
#include "export/glb/glb.h"

#include <stdlib.h>

static int compare_mappings(const void *first, const void *second)
{
    const glb_mapping *a = first, *b = second;
    if (a->material != b->material)
        return a->material < b->material ? -1 : 1;
    if (a->variant != b->variant)
        return a->variant < b->variant ? -1 : 1;
    return (a->replacement > b->replacement) - (a->replacement < b->replacement);
}

static scb_status plan_mappings(glb_writer *glb)
{
    const export_job *job = glb->job;
    const scb_variant *variants = scb_get_table(job->scene, SCB_TABLE_VARIANTS, NULL);
    const scb_replacement *rows = scb_get_table(job->scene, SCB_TABLE_REPLACEMENTS, NULL);
    size_t count = 0, limit = job->counts[SCB_TABLE_REPLACEMENTS];
    glb_mapping *mappings = glb_allocate(glb, limit, sizeof *mappings);
    if (!mappings)
        return scb_fail_memory(job->err);
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_VARIANTS]; id++) {
        if (variants[id].replacement_count > limit - count)
            return scb_fail(job->err, SCB_ERR_UNSUPPORTED, "variants share their replacements");
        for (size_t i = 0; i < variants[id].replacement_count; i++) {
            scb_replacement row = rows[variants[id].first_replacement + i];
            mappings[count++] = (glb_mapping){row.material, id, row.replacement};
        }
    }
    qsort(mappings, count, sizeof *mappings, compare_mappings);
    for (size_t i = count; i-- > 0;) {
        glb->materials[mappings[i].material].mappings = &mappings[i];
        glb->materials[mappings[i].material].mapping_count++;
    }
    return SCB_OK;
}

scb_status glb_plan_materials(glb_writer *glb)
{
    const export_job *job = glb->job;
    glb->materials = glb_allocate(glb, job->counts[SCB_TABLE_MATERIALS], sizeof *glb->materials);
    if (!glb->materials)
        return scb_fail_memory(job->err);
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_MATERIALS]; id++) {
        export_material material = export_get_material(job, id);
        const uint32_t *textures = material.textures;
        const float *anisotropy = material.parameters[SCB_PARAMETER_ANISOTROPY];
        glb_material *out = &glb->materials[id];
        out->wants_tangents = textures[SCB_MAP_NORMAL] == SCB_NONE &&
                              (anisotropy[0] != 0 || anisotropy[1] != 0 ||
                               textures[MATERIAL_SLOT(ANISOTROPY)] != SCB_NONE ||
                               textures[MATERIAL_SLOT(CLEARCOAT_NORMAL)] != SCB_NONE);
        out->uv_set_count = out->wants_tangents;
        for (size_t slot = 0; slot < MATERIAL_SLOT_COUNT; slot++)
            if (textures[slot] != SCB_NONE &&
                job->textures[textures[slot]].uv_set >= out->uv_set_count)
                out->uv_set_count = job->textures[textures[slot]].uv_set + 1;
    }
    return plan_mappings(glb);
}

uint32_t glb_prepare_binding(glb_writer *glb, uint32_t id, bool has_tangents)
{
    if (id == SCB_NONE)
        return 0;
    const glb_material *own = &glb->materials[id];
    uint32_t count = 0;
    for (uint32_t i = 0; i <= own->mapping_count; i++) {
        glb_material *used = &glb->materials[i ? own->mappings[i - 1].replacement : id];
        used->needs_flat_normals |= used->wants_tangents && !has_tangents;
        count = used->uv_set_count > count ? used->uv_set_count : count;
    }
    return count;
}

void glb_put_binding(glb_writer *glb, export_text *primitive, uint32_t id)
{
    /* glTF's own default material is a metal, so ours is written out, after the others. */
    glb->uses_default_material |= id == SCB_NONE;
    json_put_integer(primitive, "material",
                     id == SCB_NONE ? glb->job->counts[SCB_TABLE_MATERIALS] : id);
    if (id == SCB_NONE || glb->materials[id].mapping_count == 0)
        return;
    json_open(primitive, "extensions", "{");
    glb_open_extension(glb, primitive, GLTF_VARIANTS);
    json_open(primitive, "mappings", "[");
    const glb_mapping *mappings = glb->materials[id].mappings;
    for (uint32_t i = 0; i < glb->materials[id].mapping_count; i++) {
        if (i > 0 && mappings[i].variant == mappings[i - 1].variant)
            continue;
        json_open(primitive, NULL, "{");
        json_put_integer(primitive, "material", mappings[i].replacement);
        json_open(primitive, "variants", "[");
        json_put_integer(primitive, NULL, mappings[i].variant);
        text_put(primitive, "]}");
    }
    text_put(primitive, "]}}");
}

void glb_put_variants(glb_writer *glb, export_text *extensions)
{
    const export_job *job = glb->job;
    const scb_variant *variants = scb_get_table(job->scene, SCB_TABLE_VARIANTS, NULL);
    if (!variants)
        return;
    glb_open_extension(glb, extensions, GLTF_VARIANTS);
    json_open(extensions, "variants", "[");
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_VARIANTS]; id++) {
        json_open(extensions, NULL, "{");
        json_put_string(extensions, "name", scb_get_name(job->scene, variants[id].name));
        glb_put_extras(glb, extensions, SCB_TABLE_VARIANTS, id, NULL);
        text_put(extensions, "}");
    }
    text_put(extensions, "]}");
}
