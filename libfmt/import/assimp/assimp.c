/* Reads COLLADA, 3DS and assimp's other formats, by replaying the helper's records. */
#include "import/assimp/records.h"
#include "import/helper/transcript.h"
#include "import/images/images.h"

#include <string.h>

static const helper_program assimp = {"assimp-helper", "assimp", "libassimp-dev",
                                      "this format has no reader of its own, so it", NULL};

typedef struct pending_material {
    const char *name;
    scb_material material;
    image_map maps[SCB_MAP_COUNT];
    bool named[ASSIMP_MAP_COUNT];
} pending_material;

typedef struct replay {
    import_context *context;
    const import_file *file;
    image_set *images;
    SCB_ARRAY(image_source) embedded;
    image_source sources[ASSIMP_MAP_COUNT]; /* Of the next material. */
    scb_texture textures[ASSIMP_MAP_COUNT];
    SCB_ARRAY(pending_material) materials;
    uint32_t first_material;
    SCB_ARRAY(uint32_t) meshes;
    SCB_ARRAY(scb_instance_input) instances;
    uint32_t list;
    double metres_per_unit; /* 0: unstated. */
    double farthest; /* Of the translations, and of the meshes that lie far out for their size. */
} replay;

static const char *name_of(const assimp_record *record)
{
    return record->parts[ASSIMP_NAME].data;
}

static scb_status stored(replay *r, bool success)
{
    return success ? SCB_OK : import_fail_memory(r->context);
}

static scb_status fail_inconsistent(replay *r)
{
    return import_fail(r->context, r->file, "the scene refers to a part that it does not have");
}

static scb_status fail_as_assimp(replay *r, const helper_transcript *transcript, const char *reason)
{
    static const char unknown[] = "No suitable reader";
    if (strncmp(reason, unknown, sizeof unknown - 1) == 0)
        return import_fail_as(
            r->context, SCB_ERR_UNSUPPORTED, r->file,
            "unknown format: neither its extension nor its contents are of a known one");
    return helper_fail(transcript, &assimp, reason);
}

static scb_status add_map(replay *r, const assimp_record *record)
{
    uint32_t image = record->map.texture.image;
    if ((uint32_t)record->map.use >= ASSIMP_MAP_COUNT)
        return fail_inconsistent(r);
    image_source *source = &r->sources[record->map.use];
    *source = image < r->embedded.count ? r->embedded.items[image] : (image_source){0};
    source->path = name_of(record);
    r->textures[record->map.use] = record->map.texture;
    return SCB_OK;
}

/* The image is sampled as the first of the two uses that has a map. */
static scb_status request(replay *r, image_request wanted, assimp_map_use use,
                          assimp_map_use other_use, image_map *out)
{
    use = r->sources[use].path ? use : other_use;
    out->texture = r->textures[use];
    return r->sources[use].path ? images_request(r->images, &wanted, &out->ticket) : SCB_OK;
}

static scb_status add_material(replay *r, const assimp_record *record)
{
    const image_source *sources = r->sources;
    pending_material pending = {.name = name_of(record), .material = record->material};
    for (int use = 0; use < ASSIMP_MAP_COUNT; use++)
        pending.named[use] = sources[use].path != NULL;
    image_request colour = {.source = sources[ASSIMP_COLOUR_MAP], .space = IMAGE_SRGB};
    colour.channels[3] = (image_channel){sources[ASSIMP_OPACITY_MAP], IMAGE_OPACITY, 0};
    SCB_TRY(request(r, colour, ASSIMP_COLOUR_MAP, ASSIMP_OPACITY_MAP,
                    &pending.maps[SCB_MAP_BASE_COLOUR]));
    image_request finish = {.space = IMAGE_LINEAR};
    finish.channels[1] = (image_channel){sources[ASSIMP_ROUGHNESS_MAP], IMAGE_GREY, 0};
    finish.channels[2] = (image_channel){sources[ASSIMP_METAL_MAP], IMAGE_GREY, 0};
    SCB_TRY(request(r, finish, ASSIMP_ROUGHNESS_MAP, ASSIMP_METAL_MAP,
                    &pending.maps[SCB_MAP_METALLIC_ROUGHNESS]));

    static const struct {
        assimp_map_use use;
        image_space space;
        int slot;
    } whole_images[] = {{ASSIMP_NORMAL_MAP, IMAGE_BUMP, SCB_MAP_NORMAL},
                        {ASSIMP_EMISSION_MAP, IMAGE_SRGB, SCB_MAP_EMISSION},
                        {ASSIMP_OCCLUSION_MAP, IMAGE_LINEAR, SCB_MAP_OCCLUSION}};
    for (size_t i = 0; i < sizeof whole_images / sizeof *whole_images; i++) {
        assimp_map_use use = whole_images[i].use;
        image_request whole = {.source = sources[use], .space = whole_images[i].space};
        SCB_TRY(request(r, whole, use, use, &pending.maps[whole_images[i].slot]));
    }
    memset(r->sources, 0, sizeof r->sources);
    return stored(r, SCB_PUSH(&r->materials, pending));
}

/* In these formats an image takes the place of its factor, unless it cannot be read. */
static scb_status finish_material(replay *r, pending_material *pending)
{
    scb_material *material = &pending->material;
    bool loaded[SCB_MAP_COUNT];
    image_result images[SCB_MAP_COUNT];
    for (int slot = 0; slot < SCB_MAP_COUNT; slot++) {
        SCB_TRY(images_get(r->images, pending->maps[slot].ticket, &images[slot]));
        loaded[slot] = images[slot].image != SCB_NONE;
    }
    for (int i = 0; i < 3; i++) {
        if (loaded[SCB_MAP_BASE_COLOUR] && pending->named[ASSIMP_COLOUR_MAP])
            material->base_colour[i] = 1;
        /* Beside a map assimp may make up white, which alone would light the whole surface. */
        if (pending->named[ASSIMP_EMISSION_MAP])
            material->emission[i] = loaded[SCB_MAP_EMISSION];
    }
    if (loaded[SCB_MAP_METALLIC_ROUGHNESS] && pending->named[ASSIMP_ROUGHNESS_MAP])
        material->roughness = 1;
    if (loaded[SCB_MAP_METALLIC_ROUGHNESS] && pending->named[ASSIMP_METAL_MAP])
        material->metallic = 1;

    const image_result *colour = &images[SCB_MAP_BASE_COLOUR];
    bool has_opacity_map = colour->transparent && pending->named[ASSIMP_OPACITY_MAP];
    if (has_opacity_map)
        material->base_colour[3] = 1;
    if ((has_opacity_map && !colour->binary) || material->base_colour[3] < 1)
        material->alpha_mode = SCB_ALPHA_BLEND;
    else if (colour->transparent && colour->binary)
        material->alpha_mode = SCB_ALPHA_MASK;
    return images_add_material(r->images, pending->name, material, pending->maps, NULL);
}

static scb_array attribute(const assimp_record *record, uint32_t offset)
{
    const float *vertices = record->parts[ASSIMP_DATA].data;
    return (scb_array){offset ? vertices + offset : NULL,
                       record->mesh.floats_per_vertex * sizeof *vertices};
}

static void note_distance(replay *r, const scb_mesh_input *mesh)
{
    enum { FAR_IN_EXTENTS = 4 };
    scb_box box = SCB_EMPTY_BOX;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const float *p =
            (const float *)((const char *)mesh->positions.data + i * mesh->positions.stride_bytes);
        if (scb_point_is_finite(p))
            scb_box_add_point(&box, SCB_WIDEN_POINT(p));
    }
    double extent = 0, distance = scb_box_distance(&box);
    for (int k = 0; k < 3; k++)
        extent = scb_greater(box.max[k] - box.min[k], extent);
    if (distance > FAR_IN_EXTENTS * extent || distance >= 0x1p20)
        r->farthest = scb_greater(distance, r->farthest);
}

/* assimp rounds every number to float32, which costs map coordinates up to half a metre. Without
 * units, the limit spares a building in millimetres and lies below any UTM easting. */
static scb_status refuse_map_coordinates(const replay *r)
{
    double limit = r->metres_per_unit > 0 ? 0x1p15 / r->metres_per_unit : 0x1p17;
    if (r->farthest < limit)
        return SCB_OK;
    return import_fail_as(r->context, SCB_ERR_UNSUPPORTED, r->file,
                          "coordinates reach %.0f, where this format's reader rounds them by up to "
                          "%.2g: save the model as OBJ, PLY or glTF, or move it near zero",
                          r->farthest, ldexp(1, ilogb(r->farthest) - 24));
}

static scb_status add_mesh(replay *r, const assimp_record *record)
{
    const assimp_mesh *layout = &record->mesh;
    const helper_part *parts = record->parts;
    size_t stride_bytes = layout->floats_per_vertex * sizeof(float);
    size_t triangle_count = parts[ASSIMP_TRIANGLES].size_bytes / (3 * sizeof(uint32_t));
    if (stride_bytes == 0 || triangle_count >= SCB_NONE)
        return fail_inconsistent(r);
    if (triangle_count == 0)
        return stored(r, SCB_PUSH(&r->meshes, SCB_NONE));
    scb_group group = {0, r->first_material + layout->material};
    scb_mesh_input mesh = {
        .name = name_of(record),
        .vertex_count = (uint32_t)(parts[ASSIMP_DATA].size_bytes / stride_bytes),
        .triangle_count = (uint32_t)triangle_count,
        .positions = {parts[ASSIMP_DATA].data, stride_bytes},
        .triangles = {parts[ASSIMP_TRIANGLES].data, 0},
        .normals = attribute(record, layout->normal_offset),
        .tangents = attribute(record, layout->tangent_offset),
        .uvs = {attribute(record, layout->uv_offsets[0]), attribute(record, layout->uv_offsets[1])},
        .colours = attribute(record, layout->colour_offset),
        .faces = parts[ASSIMP_FACES].size_bytes > 0 ? parts[ASSIMP_FACES].data : NULL,
        .groups = &group,
        .group_count = layout->material < r->materials.count,
    };
    note_distance(r, &mesh);
    uint32_t id = 0;
    SCB_TRY(scb_builder_add_mesh(r->context->builder, &mesh, &id, r->context->err));
    return stored(r, SCB_PUSH(&r->meshes, id));
}

static scb_status add_instance(replay *r, const assimp_record *record)
{
    scb_instance_input instance = {name_of(record), SCB_NONE, .flags = SCB_INPUT_TRANSFORM};
    memcpy(instance.transform, record->transform, sizeof instance.transform);
    for (int k = 0; k < 3; k++)
        if (isfinite(instance.transform[k][3]))
            r->farthest = scb_greater(fabs(instance.transform[k][3]), r->farthest);
    if (record->instance.of_list) {
        instance.target = r->list;
        instance.flags |= SCB_INSTANCE_OF_LIST;
    } else if (record->instance.mesh < r->meshes.count) {
        instance.target = r->meshes.items[record->instance.mesh];
    } else if (record->instance.mesh != SCB_NONE) {
        return fail_inconsistent(r);
    }
    return stored(r, SCB_PUSH(&r->instances, instance));
}

static scb_status add_list(replay *r, const assimp_record *record)
{
    if (record->count > r->instances.count)
        return fail_inconsistent(r);
    r->instances.count -= record->count;
    scb_instance_input *first = record->count ? r->instances.items + r->instances.count : NULL;
    return import_add_list(r->context, name_of(record), first, (uint32_t)record->count, &r->list);
}

static scb_status replay_record(replay *r, const assimp_record *record)
{
    import_context *context = r->context;
    const helper_part *data = &record->parts[ASSIMP_DATA];
    const double *transform = (const double *)record->transform;
    switch (record->kind) {
    case ASSIMP_IMAGE:
        return stored(r, SCB_PUSH(&r->embedded, (image_source){.bytes = data->data,
                                                               .size_bytes = data->size_bytes}));
    case ASSIMP_MAP:
        return add_map(r, record);
    case ASSIMP_MATERIAL:
        return add_material(r, record);
    case ASSIMP_MESH:
        return add_mesh(r, record);
    case ASSIMP_INSTANCE:
        return add_instance(r, record);
    case ASSIMP_LIST:
        return add_list(r, record);
    case ASSIMP_UNITS:
        r->metres_per_unit = record->units.metres_per_unit;
        import_set_units(context, record->units.metres_per_unit, record->units.up_axis);
        return SCB_OK;
    case ASSIMP_CAMERA:
        return scb_builder_add_camera(context->builder, r->list, name_of(record), &record->camera,
                                      transform, context->err);
    case ASSIMP_LIGHT:
        return scb_builder_add_light(context->builder, r->list, name_of(record), &record->light,
                                     transform, context->err);
    }
    return fail_inconsistent(r);
}

static scb_status replay_all(replay *r, helper_transcript *transcript)
{
    SCB_TRY(images_create(r->context, &r->images));
    for (helper_record wrapped; helper_next_record(transcript, &wrapped);) {
        assimp_record record;
        if (wrapped.kind == HELPER_FAILURE)
            return fail_as_assimp(r, transcript, wrapped.parts[0].data);
        if (wrapped.parts[ASSIMP_PART_COUNT].size_bytes != sizeof record)
            return fail_inconsistent(r);
        memcpy(&record, wrapped.parts[ASSIMP_PART_COUNT].data, sizeof record);
        memcpy(record.parts, wrapped.parts, sizeof record.parts);
        SCB_TRY(replay_record(r, &record));
    }
    SCB_TRY(refuse_map_coordinates(r));
    for (size_t i = 0; i < r->materials.count; i++)
        SCB_TRY(finish_material(r, &r->materials.items[i]));
    if (r->list == SCB_NONE)
        return fail_inconsistent(r);
    if (r->meshes.count == 0)
        import_warn(r->context, r->file, "assimp finds no faces in the file");
    return import_add_scene(r->context, r->file->stem, r->list, true);
}

scb_status import_assimp(import_context *context, const import_file *file)
{
    helper_transcript transcript = {0};
    SCB_TRY(helper_run(context, file, &assimp, &transcript));
    replay r = {
        .context = context,
        .file = file,
        .first_material = (uint32_t)scb_builder_count(context->builder, SCB_TABLE_MATERIALS),
        .list = SCB_NONE,
    };
    scb_status status = replay_all(&r, &transcript);
    images_destroy(r.images);
    free(r.embedded.items);
    free(r.materials.items);
    free(r.meshes.items);
    free(r.instances.items);
    helper_transcript_free(&transcript);
    return status;
}
