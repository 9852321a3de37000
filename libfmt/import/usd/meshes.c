/* Meshes and solids, with their primvars and subsets. */
#include "import/usd/usd.h"

typedef struct mesh_job {
    usd_reader *reader;
    const usd_prim *prim;
    workspace space;
    polygon_mesh mesh;
    uint32_t *source_corners; /* Each corner's place in the file. NULL: they are in order. */
    usd_needs needs;          /* Of all its materials. */
} mesh_job;

/* Leaves the mesh without faces if its arrays disagree. */
static scb_status read_faces(mesh_job *job)
{
    const usd_reader *reader = job->reader;
    usd_property sizes = usd_find(reader, job->prim, "faceVertexCounts", USD_INTEGERS);
    usd_property corners = usd_find(reader, job->prim, "faceVertexIndices", USD_INTEGERS);
    usd_property points = usd_find(reader, job->prim, "points", USD_DOUBLES);
    job->mesh.position_type = points.name ? SCB_FLOAT64 : SCB_FLOAT32;
    if (!points.name)
        points = usd_find(reader, job->prim, "points", USD_FLOATS);
    if (sizes.count == 0)
        return SCB_OK;
    uint32_t *starts = NULL, *vertices = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->space, starts, sizes.count + 1));
    SCB_TRY(WORKSPACE_NEW(&job->space, vertices, corners.count));
    uint64_t total = 0;
    bool is_sound = points.width == 3, are_triangles = true;
    for (size_t face = 0; face < sizes.count; face++) {
        uint32_t size = ((const uint32_t *)sizes.data)[face];
        starts[face] = (uint32_t)total;
        total += size;
        is_sound &= size <= POLYGON_MAX_CORNERS;
        are_triangles &= size == 3;
    }
    starts[sizes.count] = (uint32_t)total;
    for (size_t i = 0; i < corners.count; i++) {
        vertices[i] = ((const uint32_t *)corners.data)[i];
        is_sound &= vertices[i] < points.count;
    }
    if (!is_sound || total != corners.count || total > MESH_MAX_COUNT ||
        points.count > MESH_MAX_COUNT || sizes.count > MESH_MAX_COUNT) {
        import_warn(reader->context, reader->file,
                    "mesh %s is left out: its faces do not fit its points", job->prim->name);
        return SCB_OK;
    }
    job->mesh.polygons =
        (polygon_list){vertices, are_triangles ? NULL : starts, (uint32_t)sizes.count};
    job->mesh.vertex_count = (uint32_t)points.count;
    job->mesh.positions.rows.data = points.data;
    mesh_report_short_faces(reader->context, &job->mesh.polygons);
    return SCB_OK;
}

/* Turns left-handed faces round, each from its first corner, and leaves holes no corners. */
static scb_status rewrite_faces(mesh_job *job)
{
    usd_property holes = usd_find(job->reader, job->prim, "holeIndices", USD_INTEGERS);
    bool is_left_handed = usd_says(job->reader, job->prim, "orientation", "leftHanded");
    if (!is_left_handed && holes.count == 0)
        return SCB_OK;
    polygon_list old = job->mesh.polygons;
    uint32_t *starts = NULL, *corners = NULL, count = 0;
    SCB_TRY(WORKSPACE_NEW(&job->space, starts, (size_t)old.face_count + 1));
    SCB_TRY(WORKSPACE_NEW(&job->space, corners, polygon_corner_count(&old)));
    SCB_TRY(WORKSPACE_NEW(&job->space, job->source_corners, polygon_corner_count(&old)));
    memset(starts, 0, old.face_count * sizeof *starts);
    for (size_t i = 0; i < holes.count; i++)
        if (((const uint32_t *)holes.data)[i] < old.face_count)
            starts[((const uint32_t *)holes.data)[i]] = SCB_NONE;
    for (uint32_t face = 0; face < old.face_count; face++) {
        uint32_t first = polygon_start(&old, face);
        uint32_t size = starts[face] == SCB_NONE ? 0 : polygon_start(&old, face + 1) - first;
        starts[face] = count;
        for (uint32_t i = 0; i < size; i++, count++) {
            job->source_corners[count] = first + (is_left_handed ? (size - i) % size : i);
            corners[count] = old.corners[job->source_corners[count]];
        }
    }
    starts[old.face_count] = count;
    job->mesh.polygons = (polygon_list){corners, starts, old.face_count};
    return SCB_OK;
}

/* Leaves `out` alone if the primvar is absent, narrower than `width`, or too short. */
static scb_status read_primvar(mesh_job *job, usd_property values, usd_property indices,
                               uint32_t width, mesh_attribute *out)
{
    if (values.count == 0 || values.width < width)
        return SCB_OK;
    mesh_attribute found = {.rows = {values.data, values.width * sizeof(float)}};
    uint32_t count = job->mesh.vertex_count;
    const uint32_t *order = NULL;
    if (strcmp(values.text, "faceVarying") == 0) {
        found.domain = MESH_PER_CORNER;
        count = polygon_corner_count(&job->mesh.polygons);
        order = job->source_corners;
    } else if (strcmp(values.text, "uniform") == 0) {
        found.domain = MESH_PER_FACE;
        count = job->mesh.polygons.face_count;
    }
    bool is_constant = strcmp(values.text, "constant") == 0;
    bool is_sound = values.count >= count;
    if (is_constant || order || indices.count > 0) {
        uint32_t *rows = NULL;
        SCB_TRY(WORKSPACE_NEW(&job->space, rows, count));
        is_sound = true;
        for (uint32_t i = 0; i < count; i++) {
            rows[i] = order ? order[i] : i * !is_constant;
            if (indices.count > 0)
                rows[i] =
                    rows[i] < indices.count ? ((const uint32_t *)indices.data)[rows[i]] : SCB_NONE;
            is_sound &= rows[i] < values.count;
        }
        found.indices = rows;
    }
    if (is_sound)
        *out = found;
    else
        import_warn(job->reader->context, job->reader->file,
                    "%s of mesh %s is left out: it has too few values", values.name,
                    job->prim->name);
    return SCB_OK;
}

static scb_status read_named_primvar(mesh_job *job, const char *name, uint32_t width,
                                     mesh_attribute *out)
{
    return read_primvar(job, usd_primvar(job->reader, job->prim, name, "", USD_FLOATS),
                        usd_primvar(job->reader, job->prim, name, ":indices", USD_INTEGERS), width,
                        out);
}

static size_t row_count(const mesh_job *job, mesh_domain domain)
{
    if (domain == MESH_PER_CORNER)
        return polygon_corner_count(&job->mesh.polygons);
    return domain == MESH_PER_FACE ? job->mesh.polygons.face_count : job->mesh.vertex_count;
}

static const float *value_at(const mesh_attribute *attribute, size_t index)
{
    size_t row = attribute->indices ? attribute->indices[index] : index;
    return (const float *)((const char *)attribute->rows.data + row * attribute->rows.stride_bytes);
}

/* "st", or else the first primvar of pairs. */
static const char *usual_uvs(const mesh_job *job)
{
    for (size_t i = 0; i < job->prim->property_count; i++) {
        const usd_property *property =
            &job->reader->properties.items[job->prim->first_property + i];
        if (property->kind == USD_FLOATS && property->width == 2 &&
            usd_starts(property->name, "primvars:"))
            return usd_primvar(job->reader, job->prim, "st", "", USD_FLOATS).name
                       ? "st"
                       : property->name + strlen("primvars:");
    }
    return "st";
}

/* USD has (0, 0) at the bottom left. */
static scb_status read_uvs(mesh_job *job, const char *name, mesh_attribute *out)
{
    mesh_attribute given = {0};
    SCB_TRY(read_named_primvar(job, name && name[0] ? name : usual_uvs(job), 2, &given));
    if (!given.rows.data)
        return SCB_OK;
    size_t count = row_count(job, given.domain);
    float(*uvs)[2] = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->space, uvs, count));
    for (size_t i = 0; i < count; i++) {
        uvs[i][0] = value_at(&given, i)[0];
        uvs[i][1] = 1 - value_at(&given, i)[1];
    }
    *out = (mesh_attribute){.rows.data = uvs, .domain = given.domain};
    return SCB_OK;
}

/* Colour and opacity may be interpolated differently, so they meet at the corners. */
static scb_status read_colours(mesh_job *job)
{
    mesh_attribute colour = {0}, opacity = {0};
    if (job->needs.colour)
        SCB_TRY(read_named_primvar(job, job->needs.colour, 3, &colour));
    if (job->needs.opacity)
        SCB_TRY(read_named_primvar(job, job->needs.opacity, 1, &opacity));
    if (!colour.rows.data && !opacity.rows.data)
        return SCB_OK;
    const polygon_list *polygons = &job->mesh.polygons;
    float(*rgba)[4] = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->space, rgba, polygon_corner_count(polygons)));
    for (uint32_t face = 0; face < polygons->face_count; face++)
        for (uint32_t i = polygon_start(polygons, face); i < polygon_start(polygons, face + 1);
             i++) {
            const uint32_t at[] = {[MESH_PER_VERTEX] = polygons->corners[i],
                                   [MESH_PER_CORNER] = i,
                                   [MESH_PER_FACE] = face};
            for (int k = 0; k < 3; k++)
                rgba[i][k] = colour.rows.data ? value_at(&colour, at[colour.domain])[k] : 1;
            rgba[i][3] = opacity.rows.data ? *value_at(&opacity, at[opacity.domain]) : 1;
        }
    job->mesh.colours = (mesh_attribute){.rows.data = rgba, .domain = MESH_PER_CORNER};
    return SCB_OK;
}

/* The control mesh of a subdivision surface is at least shaded smoothly. */
static scb_status smooth_normals(mesh_job *job)
{
    polygon_mesh *mesh = &job->mesh;
    const polygon_list *polygons = &mesh->polygons;
    scb_array points = {mesh->positions.rows.data, mesh_position_bytes(mesh->position_type)};
    float(*normals)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->space, normals, mesh->vertex_count));
    memset(normals, 0, mesh->vertex_count * sizeof *normals);
    for (uint32_t face = 0; face < polygons->face_count; face++) {
        const uint32_t *corners = polygons->corners + polygon_start(polygons, face);
        uint32_t size = polygon_start(polygons, face + 1) - polygon_start(polygons, face);
        for (uint32_t i = 0; i < size; i++) {
            double here[3], next[3], previous[3], product[3];
            mesh_read_vector(points, mesh->position_type, corners[i], here);
            mesh_read_vector(points, mesh->position_type, corners[(i + 1) % size], next);
            mesh_read_vector(points, mesh->position_type, corners[(i + size - 1) % size], previous);
            for (int k = 0; k < 3; k++) {
                next[k] -= here[k];
                previous[k] -= here[k];
            }
            scb_cross(next, previous, product);
            for (int k = 0; k < 3; k++)
                normals[corners[i]][k] += (float)product[k];
        }
    }
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        float length = hypotf(hypotf(normals[i][0], normals[i][1]), normals[i][2]);
        for (int k = 0; k < 3; k++)
            normals[i][k] = length > 0 && isfinite(length) ? normals[i][k] / length : 0;
    }
    mesh->normals = (mesh_attribute){.rows.data = normals};
    return SCB_OK;
}

static scb_status read_normals(mesh_job *job)
{
    usd_reader *reader = job->reader;
    mesh_attribute *normals = &job->mesh.normals;
    SCB_TRY(read_named_primvar(job, "normals", 3, normals));
    if (!normals->rows.data)
        SCB_TRY(read_primvar(job, usd_find(reader, job->prim, "normals", USD_FLOATS),
                             (usd_property){0}, 3, normals));
    bool is_smooth = usd_says(reader, job->prim, "subdivisionScheme", "catmullClark") ||
                     usd_says(reader, job->prim, "subdivisionScheme", "loop");
    reader->subdivision_count += is_smooth;
    return is_smooth && !normals->rows.data ? smooth_normals(job) : SCB_OK;
}

static void merge_need(mesh_job *job, const char **need, const char *added)
{
    if (*need && added && (*need)[0] && added[0] && strcmp(*need, added) != 0)
        import_leave_out(job->reader->context, "surplus primvar", 1);
    else if (added && (added[0] || !*need))
        *need = added;
}

static scb_status bind_material(mesh_job *job, const usd_prim *holder, uint32_t *out_id)
{
    usd_reader *reader = job->reader;
    SCB_TRY(usd_bind(reader, job->prim, usd_follow(reader, holder, "material"), out_id));
    if (*out_id == SCB_NONE)
        return SCB_OK;
    const usd_needs *needs = &reader->materials.items[*out_id].needs;
    merge_need(job, &job->needs.uvs[0], needs->uvs[0]);
    merge_need(job, &job->needs.uvs[1], needs->uvs[1]);
    merge_need(job, &job->needs.colour, needs->colour);
    merge_need(job, &job->needs.opacity, needs->opacity);
    *out_id += reader->first_material;
    return SCB_OK;
}

static scb_status read_groups(mesh_job *job)
{
    const usd_reader *reader = job->reader;
    usd_property subsets = usd_find(reader, job->prim, "subsets", USD_LINKS);
    uint32_t count = subsets.count > 0 ? job->mesh.polygons.face_count : 1;
    scb_group *groups = NULL;
    SCB_TRY(WORKSPACE_NEW(&job->space, groups, count));
    for (uint32_t face = 0; face < count; face++)
        groups[face] = (scb_group){SCB_NONE, SCB_NONE};
    for (size_t i = 0; i < subsets.count; i++) {
        const usd_prim *subset = usd_target(reader, &subsets, i);
        if (!subset || !usd_says(reader, subset, "elementType", "face"))
            continue;
        usd_property faces = usd_find(reader, subset, "indices", USD_INTEGERS);
        uint32_t material = SCB_NONE;
        SCB_TRY(bind_material(job, subset, &material));
        for (const uint32_t *face = faces.data; faces.count-- > 0; face++)
            if (*face < count)
                groups[*face] = (scb_group){*face, material};
    }
    /* The mesh's own material is added only if a face is left for it. */
    bool is_bound = false;
    uint32_t own = SCB_NONE;
    for (uint32_t face = 0; face < count; face++) {
        if (groups[face].first_triangle != SCB_NONE)
            continue;
        if (!is_bound)
            SCB_TRY(bind_material(job, job->prim, &own));
        is_bound = true;
        groups[face] = (scb_group){face, own};
    }
    job->mesh.groups = groups;
    job->mesh.group_count = count;
    return SCB_OK;
}

static scb_status add_mesh(mesh_job *job, uint32_t *out_mesh)
{
    bool is_mesh = usd_is(job->prim, "Mesh");
    SCB_TRY(is_mesh ? read_faces(job)
                    : usd_tessellate(job->reader, job->prim, &job->space, &job->mesh));
    if (job->mesh.polygons.face_count == 0)
        return SCB_OK;
    SCB_TRY(read_groups(job));
    if (is_mesh) {
        SCB_TRY(rewrite_faces(job));
        SCB_TRY(read_normals(job));
        SCB_TRY(read_uvs(job, job->needs.uvs[0], &job->mesh.uvs[0]));
        if (job->needs.uvs[1])
            SCB_TRY(read_uvs(job, job->needs.uvs[1], &job->mesh.uvs[1]));
    }
    SCB_TRY(read_colours(job));
    scb_mesh_input input = {.name = job->prim->name};
    SCB_TRY(mesh_from_polygons(&job->space, &job->mesh, &input));
    if (input.triangle_count == 0)
        return SCB_OK;
    return usd_add_posed_mesh(job->reader, job->prim, &job->space, &job->mesh, &input, out_mesh);
}

scb_status usd_add_mesh(usd_reader *reader, const usd_prim *prim, uint32_t *out_mesh)
{
    mesh_job job = {.reader = reader, .prim = prim, .space.context = reader->context};
    *out_mesh = SCB_NONE;
    scb_status status = add_mesh(&job, out_mesh);
    workspace_free(&job.space);
    return status;
}
