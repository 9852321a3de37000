/* Polygons, and the layers that give them normals, UVs, colours and materials. */
#include "import/fbx/fbx.h"

enum { MIN_CORNERS_FOR_THREADS = 1 << 14 };

typedef struct mesh_job {
    const fbx_document *d;
    fbx_mesh *mesh;
    polygon_mesh source;
} mesh_job;

typedef struct layer_names {
    const char *element, *values, *indices;
    size_t width;
} layer_names;

static scb_status fail(const mesh_job *job, scb_status status, const char *what)
{
    const fbx_object *object = job->mesh->object;
    return import_fail_as(job->mesh->body.space.context, status, job->d->file, "mesh '%.*s': %s",
                          (int)scan_length(object->name), object->name.at ? object->name.at : "",
                          what);
}

/* A face's last corner has its bits inverted. */
static scb_status read_polygons(mesh_job *job)
{
    fbx_array points = fbx_child_array(job->d, job->mesh->object->record, "Vertices");
    fbx_array indices = fbx_child_array(job->d, job->mesh->object->record, "PolygonVertexIndex");
    if (points.count % 3 != 0)
        return fail(job, SCB_ERR_INVALID, "its coordinates are no multiple of three");
    if (points.count / 3 > MESH_MAX_COUNT || indices.count > MESH_MAX_COUNT)
        return fail(job, SCB_ERR_LIMIT, "it has too many vertices or corners");
    uint32_t *corners = indices.items, *starts = NULL, face_count = 0, highest = 0;
    SCB_TRY(WORKSPACE_NEW(&job->mesh->body.space, starts, indices.count + 1));
    starts[0] = 0;
    for (uint32_t i = 0; i < indices.count; i++) {
        uint32_t is_last = corners[i] >> 31;
        corners[i] = is_last ? ~corners[i] : corners[i];
        highest = corners[i] > highest ? corners[i] : highest;
        starts[face_count + 1] = i + 1;
        face_count += is_last;
    }
    face_count += starts[face_count] < indices.count;
    if (indices.count > 0 && highest >= points.count / 3)
        return fail(job, SCB_ERR_INVALID, "a face has a vertex that does not exist");
    bool all_triangles = true;
    for (uint32_t face = 0; face < face_count; face++) {
        uint32_t size = starts[face + 1] - starts[face];
        all_triangles &= size == 3;
        job->mesh->losses[FBX_LOST_FACE] += size < 3;
        if (size > POLYGON_MAX_CORNERS)
            return fail(job, SCB_ERR_LIMIT, "a face has too many corners");
    }
    if (all_triangles)
        workspace_release(&job->mesh->body.space, starts);
    job->source = (polygon_mesh){.polygons = {corners, all_triangles ? NULL : starts, face_count},
                                 .vertex_count = (uint32_t)(points.count / 3),
                                 .position_type = SCB_FLOAT64,
                                 .positions.rows.data = points.items};
    return SCB_OK;
}

static const fbx_record *find_layer(const mesh_job *job, const char *name, size_t skipped)
{
    FBX_EACH_CHILD (child, job->mesh->object->record)
        if (fbx_is(child->name, name) && skipped-- == 0)
            return child;
    return NULL;
}

/* Gives how many rows or indices the mapping needs. */
static size_t read_mapping(const mesh_job *job, text_span mapping, size_t given, mesh_domain *out)
{
    const polygon_mesh *source = &job->source;
    size_t corner_count = polygon_corner_count(&source->polygons);
    /* Some writers say ByPolygon of what has a row for each corner. */
    if (fbx_is(mapping, "ByPolygonVertex") ||
        (fbx_is(mapping, "ByPolygon") && given == corner_count)) {
        *out = MESH_PER_CORNER;
        return corner_count;
    }
    *out = fbx_is(mapping, "ByPolygon") ? MESH_PER_FACE : MESH_PER_VERTEX;
    if (scan_is_one_of(mapping, "ByVertex ByVertice ByControlPoint AllSame"))
        return source->vertex_count;
    return *out == MESH_PER_FACE ? source->polygons.face_count : SIZE_MAX;
}

/* A negative index means no value. */
static bool check_indices(uint32_t *indices, size_t count, size_t row_count)
{
    bool are_valid = true;
    for (size_t i = 0; i < count; i++) {
        indices[i] = indices[i] > INT32_MAX ? SCB_NONE : indices[i];
        are_valid &= indices[i] < row_count || indices[i] == SCB_NONE;
    }
    return are_valid;
}

static scb_status read_layer(mesh_job *job, layer_names names, size_t set, mesh_attribute *out,
                             size_t *row_count)
{
    const fbx_record *layer = find_layer(job, names.element, set);
    fbx_array values, indices = {0};
    SCB_TRY(fbx_layer_array(job->d, layer, names.values, &job->mesh->body.space, &values));
    text_span mapping = fbx_child_value(job->d, layer, "MappingInformationType").text;
    *row_count = values.count / names.width;
    if (*row_count == 0 || fbx_is(mapping, "NoMappingInformation"))
        return SCB_OK;
    if (!fbx_is(fbx_child_value(job->d, layer, "ReferenceInformationType").text, "Direct"))
        SCB_TRY(fbx_layer_array(job->d, layer, names.indices, &job->mesh->body.space, &indices));
    size_t given = indices.items ? indices.count : *row_count;
    mesh_domain domain;
    size_t needed = read_mapping(job, mapping, given, &domain);
    if (fbx_is(mapping, "AllSame")) {
        SCB_TRY(
            WORKSPACE_NEW_SIZED(&job->mesh->body.space, indices.items, needed, sizeof(uint32_t)));
        memset(indices.items, 0, needed * sizeof(uint32_t));
    } else if (given < needed ||
               (indices.items && !check_indices(indices.items, needed, *row_count))) {
        job->mesh->losses[FBX_LOST_LAYER]++;
        return SCB_OK;
    }
    *out = (mesh_attribute){{values.items, names.width * sizeof(float)}, domain, indices.items};
    return SCB_OK;
}

/* Vertex colours multiply the material's, so a corner that has none is white. */
static scb_status read_colours(mesh_job *job)
{
    mesh_attribute *colours = &job->source.colours;
    size_t count = 0;
    SCB_TRY(read_layer(job, (layer_names){"LayerElementColor", "Colors", "ColorIndex", 4}, 0,
                       colours, &count));
    if (!colours->rows.data)
        return SCB_OK;
    float(*rows)[4] = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->mesh->body.space, rows, count + 1));
    memcpy(rows, colours->rows.data, count * sizeof *rows);
    memcpy(rows[count], (float[4]){1, 1, 1, 1}, sizeof *rows);
    mesh_decode_colours(&job->mesh->body.space, rows, count, 1);
    colours->rows.data = rows;
    const size_t counts[] = {[MESH_PER_VERTEX] = job->source.vertex_count,
                             [MESH_PER_CORNER] = polygon_corner_count(&job->source.polygons),
                             [MESH_PER_FACE] = job->source.polygons.face_count};
    uint32_t *indices = (uint32_t *)colours->indices;
    for (size_t i = 0; indices && i < counts[colours->domain]; i++)
        indices[i] = indices[i] == SCB_NONE ? (uint32_t)count : indices[i];
    return SCB_OK;
}

static void read_at_corner(const mesh_attribute *attribute, const uint32_t places[3], double out[3])
{
    uint32_t row = places[attribute->domain];
    row = attribute->indices ? attribute->indices[row] : row;
    out[0] = out[1] = out[2] = 0;
    if (row != SCB_NONE)
        mesh_read_vector(attribute->rows, SCB_FLOAT32, row, out);
}

/* A tangent's handedness comes from the binormal. */
static scb_status read_tangents(mesh_job *job)
{
    polygon_mesh *source = &job->source;
    mesh_attribute tangents = {0}, binormals = {0};
    size_t count = 0;
    SCB_TRY(read_layer(job, (layer_names){"LayerElementTangent", "Tangents", "TangentsIndex", 3}, 0,
                       &tangents, &count));
    SCB_TRY(read_layer(job, (layer_names){"LayerElementBinormal", "Binormals", "BinormalsIndex", 3},
                       0, &binormals, &count));
    if (!tangents.rows.data || !binormals.rows.data || !source->normals.rows.data)
        return SCB_OK;
    float(*rows)[4] = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->mesh->body.space, rows, polygon_corner_count(&source->polygons)));
    for (uint32_t face = 0, corner = 0; face < source->polygons.face_count; face++)
        for (; corner < polygon_start(&source->polygons, face + 1); corner++) {
            const uint32_t places[] = {[MESH_PER_VERTEX] = source->polygons.corners[corner],
                                       [MESH_PER_CORNER] = corner,
                                       [MESH_PER_FACE] = face};
            double normal[3], tangent[3], binormal[3], across[3];
            read_at_corner(&source->normals, places, normal);
            read_at_corner(&tangents, places, tangent);
            read_at_corner(&binormals, places, binormal);
            scb_cross(normal, tangent, across);
            for (int i = 0; i < 3; i++)
                rows[corner][i] = (float)tangent[i];
            rows[corner][3] = scb_dot(across, binormal) < 0 ? -1 : 1;
        }
    source->tangents = (mesh_attribute){{rows, 0}, MESH_PER_CORNER, NULL};
    return SCB_OK;
}

static scb_status read_attributes(mesh_job *job)
{
    size_t count = 0;
    SCB_TRY(read_layer(job, (layer_names){"LayerElementNormal", "Normals", "NormalsIndex", 3}, 0,
                       &job->source.normals, &count));
    for (size_t set = 0; set < 2; set++) {
        SCB_TRY(read_layer(job, (layer_names){"LayerElementUV", "UV", "UVIndex", 2}, set,
                           &job->source.uvs[set], &count));
        float *uvs = (float *)job->source.uvs[set].rows.data;
        for (size_t i = 0; uvs && i < count; i++)
            uvs[2 * i + 1] = 1 - uvs[2 * i + 1];
    }
    SCB_TRY(read_colours(job));
    return read_tangents(job);
}

static scb_status read_slots(mesh_job *job)
{
    const fbx_record *layer = find_layer(job, "LayerElementMaterial", 0);
    fbx_array array = fbx_child_array(job->d, layer, "Materials");
    const int32_t *slots = array.count ? array.items : (const int32_t[]){0};
    size_t count = array.count < job->source.polygons.face_count ? array.count
                                                                 : job->source.polygons.face_count;
    if (count == 0 ||
        fbx_is(fbx_child_value(job->d, layer, "MappingInformationType").text, "AllSame"))
        count = 1;
    SCB_TRY(WORKSPACE_NEW(&job->mesh->body.space, job->source.groups, count));
    for (uint32_t face = 0; face < count; face++)
        if (face == 0 || slots[face] != slots[face - 1])
            job->source.groups[job->source.group_count++] =
                (scb_group){face, slots[face] < 0 ? 0 : (uint32_t)slots[face]};
    return SCB_OK;
}

static bool has_flags(const mesh_job *job, const char *element, const char *name)
{
    fbx_array flags = fbx_child_array(job->d, find_layer(job, element, 0), name);
    for (size_t i = 0; i < flags.count; i++)
        if (((const int32_t *)flags.items)[i] != 0)
            return true;
    return false;
}

static scb_status read_mesh(mesh_job *job)
{
    fbx_mesh *mesh = job->mesh;
    SCB_TRY(read_polygons(job));
    if (job->source.polygons.face_count == 0) {
        mesh->losses[FBX_LOST_POINT] = job->source.vertex_count;
        return SCB_OK;
    }
    SCB_TRY(read_attributes(job));
    SCB_TRY(read_slots(job));
    mesh->losses[FBX_LOST_SMOOTHING] =
        !job->source.normals.rows.data && has_flags(job, "LayerElementSmoothing", "Smoothing");
    mesh->losses[FBX_LOST_HOLE] = has_flags(job, "LayerElementHole", "Hole");
    mesh->losses[FBX_LOST_SUBDIVISION] =
        fbx_child_value(job->d, mesh->object->record, "Smoothness").number > 0;
    mesh->losses[FBX_LOST_CACHE] = fbx_source(mesh->object, FBX_VERTEX_CACHE) != NULL;
    SCB_TRY(mesh_from_polygons(&mesh->body.space, &job->source, &mesh->body.input));
    workspace_release(&mesh->body.space, job->source.polygons.starts);
    mesh->body.source_vertex_count = job->source.vertex_count;
    mesh->body.vertex_sources = job->source.vertex_sources;
    return SCB_OK;
}

static scb_status read_some_meshes(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const fbx_reader *r = shared;
    import_context own = {.options = r->context->options, .err = err};
    scb_status status = SCB_OK;
    for (size_t i = first; i < end && status == SCB_OK; i++) {
        fbx_mesh *mesh = &r->meshes.items[i];
        mesh->body.space.context = &own;
        status = read_mesh(&(mesh_job){.d = &r->graph.document, .mesh = mesh});
        mesh->body.space.context = r->context;
    }
    return status;
}

/* A mesh that has no name takes its first model's. */
static scb_status list_meshes(fbx_reader *r, size_t *corner_count)
{
    for (uint32_t row = 0; row < r->nodes.count; row++) {
        const fbx_object *model = r->nodes.items[row].model;
        FBX_EACH_LINK (link, model, FBX_MESH) {
            fbx_object *object = link->source;
            if (object->row != SCB_NONE)
                continue;
            object->row = (uint32_t)r->meshes.count;
            object->name = scan_length(object->name) ? object->name : model->name;
            fbx_mesh mesh = {.object = object, .first_node = row};
            mesh.body.input.name = fbx_text(&r->graph, object->name);
            if (!mesh.body.input.name || !SCB_PUSH(&r->meshes, mesh))
                return import_fail_memory(r->context);
            SCB_TRY(fbx_list_targets(r, &r->meshes.items[object->row]));
            *corner_count +=
                fbx_child_array(&r->graph.document, object->record, "PolygonVertexIndex").count;
        }
    }
    return SCB_OK;
}

scb_status fbx_read_meshes(fbx_reader *r)
{
    size_t corner_count = 0;
    SCB_TRY(list_meshes(r, &corner_count));
    return scb_parallel_for(
        read_some_meshes, r, r->meshes.count, 1 + r->meshes.count / 256,
        corner_count < MIN_CORNERS_FOR_THREADS ? 1 : r->context->options.thread_count,
        r->context->err);
}

scb_status fbx_finish_meshes(fbx_reader *r)
{
    static const char *const losses[FBX_LOSS_COUNT] = {
        [FBX_LOST_LAYER] = "damaged vertex attribute",
        [FBX_LOST_SMOOTHING] = "smoothing layer",
        [FBX_LOST_SUBDIVISION] = "subdivision setting",
        [FBX_LOST_HOLE] = "hole layer",
        [FBX_LOST_CACHE] = "vertex cache",
        [FBX_LOST_DEFORMER] = "unusable deformer",
        [FBX_LOST_DOUBLE_TRANSFORM] = "double transform",
        [FBX_LOST_FACE] = "incomplete face",
        [FBX_LOST_POINT] = "point"};
    for (size_t i = 0; i < r->meshes.count; i++) {
        fbx_mesh *mesh = &r->meshes.items[i];
        if (mesh->body.input.triangle_count > 0)
            SCB_TRY(fbx_deform_mesh(r, mesh));
        for (int loss = 0; loss < FBX_LOSS_COUNT; loss++)
            if (mesh->losses[loss] > 0)
                import_leave_out(r->context, losses[loss], mesh->losses[loss]);
    }
    return SCB_OK;
}

/* A slot that the model does not fill has its first material. */
static scb_status add_mesh(fbx_reader *r, fbx_mesh *mesh, const uint32_t *materials, size_t count,
                           uint32_t *out_id)
{
    scb_mesh_input input = mesh->body.input;
    scb_group *groups = NULL;
    SCB_TRY(fbx_charge(r, input.group_count));
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, groups, input.group_count));
    input.groups = groups;
    input.group_count = 0;
    for (uint32_t i = 0; count > 0 && i < mesh->body.input.group_count; i++) {
        scb_group group = mesh->body.input.groups[i];
        group.material = materials[group.material < count ? group.material : 0];
        if (i == 0 || group.material != groups[input.group_count - 1].material)
            groups[input.group_count++] = group;
    }
    scb_builder *builder = r->context->builder;
    scb_error *err = r->context->err;
    SCB_TRY(mesh->ids.count == 0 ? scb_builder_add_mesh(builder, &input, out_id, err)
                                 : scb_builder_repeat_mesh(builder, mesh->ids.items[0], input.name,
                                                           groups, input.group_count, out_id, err));
    workspace_release(&mesh->body.space, groups);
    return SCB_PUSH(&mesh->ids, *out_id) ? SCB_OK : import_fail_memory(r->context);
}

scb_status fbx_dress_mesh(fbx_reader *r, const fbx_object *model, fbx_mesh *mesh, uint32_t *out_id)
{
    *out_id = SCB_NONE;
    if (mesh->body.input.triangle_count == 0)
        return SCB_OK;
    SCB_ARRAY(uint32_t) key = {0};
    bool has_memory = SCB_PUSH(&key, mesh->object->row);
    size_t link_count = 0;
    for (const fbx_link *link = model->first_in; link; link = link->next_in, link_count++)
        if (link->source->kind == FBX_MATERIAL)
            has_memory = has_memory && SCB_PUSH(&key, link->source->row);
    size_t key_bytes = key.count * sizeof *key.items;
    scb_status status = has_memory ? fbx_charge(r, link_count) : import_fail_memory(r->context);
    if (status == SCB_OK)
        *out_id = scb_dict_get(&r->dressed_meshes, key.items, key_bytes);
    if (status == SCB_OK && *out_id == SCB_NONE) {
        status = add_mesh(r, mesh, key.items + 1, key.count - 1, out_id);
        if (status == SCB_OK && !scb_dict_set(&r->dressed_meshes, key.items, key_bytes, *out_id))
            status = import_fail_memory(r->context);
    }
    free(key.items);
    return status;
}
