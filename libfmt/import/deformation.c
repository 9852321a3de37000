/* Blend shapes, linear blend skinning, and dual quaternion skinning (Kavan et al., 2008). */
#include "import/deformation.h"

#include "base/sizes.h"
#include "base/trs.h"

static inline uint32_t source_vertex(const deformable_mesh *mesh, uint32_t vertex)
{
    return mesh->vertex_sources ? mesh->vertex_sources[vertex] : vertex;
}

static inline void *row_of(scb_array rows, size_t row)
{
    return (char *)rows.data + row * rows.stride_bytes;
}

/* Leaves `out` alone if the vector has no direction. */
static inline void store_direction(const double vector[3], float *out)
{
    double length = sqrt(scb_dot(vector, vector));
    for (int i = 0; i < 3 && isnormal(length); i++)
        out[i] = (float)(vector[i] / length);
}

scb_status deform_keep_bind_pose(deformable_mesh *mesh)
{
    const scb_mesh_input *input = &mesh->input;
    const scb_array arrays[] = {input->positions, input->normals, input->tangents};
    for (size_t i = 0; i < 3; i++) {
        mesh->bind_pose[i] = arrays[i];
        if (arrays[i].data)
            SCB_TRY(workspace_gather(&mesh->space, &mesh->bind_pose[i], arrays[i].stride_bytes,
                                     NULL, input->vertex_count, 0));
    }
    return SCB_OK;
}

/* Shapes */

static scb_status new_vectors(deformable_mesh *mesh, size_t count, double (**out)[3])
{
    SCB_TRY(WORKSPACE_NEW(&mesh->space, *out, count));
    memset(*out, 0, count * sizeof **out);
    return SCB_OK;
}

/* Adds `sign` times each vertex's unit normal, as its triangles give it, to `turns`. */
static scb_status add_surface_normals(deformable_mesh *mesh, scb_array positions, double sign,
                                      double (*turns)[3])
{
    const scb_mesh_input *input = &mesh->input;
    double(*sums)[3] = NULL;
    SCB_TRY(new_vectors(mesh, input->vertex_count, &sums));
    const uint32_t *corners = input->triangles.data;
    for (uint32_t triangle = 0; triangle < input->triangle_count; triangle++, corners += 3) {
        const double *first = row_of(positions, corners[0]);
        double edges[2][3], normal[3];
        for (int i = 0; i < 6; i++)
            edges[i / 3][i % 3] =
                ((double *)row_of(positions, corners[1 + i / 3]))[i % 3] - first[i % 3];
        scb_cross(edges[0], edges[1], normal);
        for (int i = 0; i < 9; i++)
            sums[corners[i / 3]][i % 3] += normal[i % 3];
    }
    for (uint32_t vertex = 0; vertex < input->vertex_count; vertex++) {
        double length = sqrt(scb_dot(sums[vertex], sums[vertex]));
        for (int axis = 0; axis < 3 && isnormal(length); axis++)
            turns[vertex][axis] += sign * sums[vertex][axis] / length;
    }
    workspace_release(&mesh->space, sums);
    return SCB_OK;
}

/* Gives each vertex's position after the offsets, and the change in its normal. */
static scb_status displace(deformable_mesh *mesh, scb_array rest, double (*offsets)[3],
                           double (**moved)[3], double (**turns)[3])
{
    const uint32_t count = mesh->input.vertex_count;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, *moved, count));
    for (uint32_t vertex = 0; vertex < count; vertex++)
        for (int axis = 0; axis < 3; axis++)
            (*moved)[vertex][axis] =
                ((double *)row_of(rest, vertex))[axis] + offsets[source_vertex(mesh, vertex)][axis];
    SCB_TRY(new_vectors(mesh, count, turns));
    SCB_TRY(add_surface_normals(mesh, rest, -1, *turns));
    return add_surface_normals(mesh, (scb_array){*moved, sizeof **moved}, 1, *turns);
}

scb_status deform_new_offsets(deformable_mesh *mesh, double (**out)[3])
{
    return new_vectors(mesh, mesh->source_vertex_count, out);
}

scb_status deform_apply_offsets(deformable_mesh *mesh, double (*offsets)[3])
{
    scb_mesh_input *input = &mesh->input;
    double(*moved)[3] = NULL, (*turns)[3] = NULL;
    SCB_TRY(displace(mesh, input->positions, offsets, &moved, &turns));
    input->positions = (scb_array){moved, sizeof *moved};
    for (uint32_t vertex = 0; input->normals.data && vertex < input->vertex_count; vertex++) {
        float *normal = row_of(input->normals, vertex);
        for (int axis = 0; axis < 3; axis++)
            turns[vertex][axis] += normal[axis];
        store_direction(turns[vertex], normal);
    }
    return SCB_OK;
}

scb_status deform_describe_target(deformable_mesh *mesh, double (*offsets)[3],
                                  scb_morph_target_input *out)
{
    const size_t count = mesh->input.vertex_count;
    double(*moved)[3] = NULL, (*turns)[3] = NULL;
    float(*rows)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, rows, 2 * count));
    SCB_TRY(displace(mesh, mesh->bind_pose[0], offsets, &moved, &turns));
    for (uint32_t vertex = 0; vertex < count; vertex++)
        for (int axis = 0; axis < 3; axis++) {
            rows[vertex][axis] = (float)offsets[source_vertex(mesh, vertex)][axis];
            rows[count + vertex][axis] = (float)turns[vertex][axis];
        }
    out->positions = (scb_array){rows, 0};
    out->normals = (scb_array){mesh->input.normals.data ? rows + count : NULL, 0};
    workspace_release(&mesh->space, turns);
    workspace_release(&mesh->space, moved);
    workspace_release(&mesh->space, offsets);
    return SCB_OK;
}

/* Skins */

void deform_normalise_weights(deformable_mesh *mesh)
{
    const mesh_skin *skin = &mesh->skin;
    const size_t *starts = skin->starts;
    for (uint32_t vertex = 0; vertex < mesh->source_vertex_count; vertex++) {
        double sum = 0;
        for (size_t i = starts[vertex]; i < starts[vertex + 1]; i++)
            sum += skin->influences[i].weight;
        for (size_t i = starts[vertex]; i < starts[vertex + 1]; i++)
            skin->influences[i].weight /= sum;
    }
}

size_t deform_most_influences(const deformable_mesh *mesh)
{
    size_t most = 1;
    for (uint32_t vertex = 0; vertex < mesh->source_vertex_count; vertex++)
        most = scb_larger(most, mesh->skin.starts[vertex + 1] - mesh->skin.starts[vertex]);
    return most;
}

typedef struct joint_pose {
    scb_affine map;
    double real[4], dual[4], scale[3];
} joint_pose;

static void make_dual_quaternion(joint_pose *joint)
{
    scb_trs parts, shear;
    scb_trs_split(&joint->map, &parts, &shear);
    const double *q = parts.rotation, *t = parts.translation;
    scb_cross(t, q, joint->dual);
    for (int i = 0; i < 3; i++)
        joint->dual[i] = (joint->dual[i] + q[3] * t[i]) / 2;
    joint->dual[3] = -scb_dot(t, q) / 2;
    memcpy(joint->real, q, sizeof joint->real);
    memcpy(joint->scale, parts.scale, sizeof joint->scale);
}

static scb_affine blend_dual_quaternions(const joint_pose *joints, const skin_influence *first,
                                         const skin_influence *end)
{
    double real[4] = {0}, dual[4] = {0}, scale[3] = {0}, shift[3];
    const double *pivot = joints[first->joint].real;
    for (const skin_influence *at = first; at < end; at++) {
        const joint_pose *joint = &joints[at->joint];
        double weight =
            copysign(at->weight, scb_dot(pivot, joint->real) + pivot[3] * joint->real[3]);
        for (int i = 0; i < 4; i++) {
            real[i] += weight * joint->real[i];
            dual[i] += weight * joint->dual[i];
        }
        for (int i = 0; i < 3; i++)
            scale[i] += at->weight * joint->scale[i];
    }
    scb_cross(real, dual, shift);
    for (int i = 0; i < 3; i++)
        shift[i] = 2 * (shift[i] + real[3] * dual[i] - dual[3] * real[i]) /
                   (scb_dot(real, real) + real[3] * real[3]);
    return scb_affine_from_trs(shift, real, scale);
}

static inline void add_scaled(scb_affine *sum, const scb_affine *term, double weight)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            sum->rows[row][column] += weight * term->rows[row][column];
}

static void move_vertex(const scb_mesh_input *mesh, uint32_t vertex, const scb_affine *map)
{
    double *position = row_of(mesh->positions, vertex), moved[3];
    scb_map_point(map, position, position);
    double side = scb_determinant(map) < 0 ? -1 : 1;
    if (mesh->normals.data) {
        float *normal = row_of(mesh->normals, vertex);
        for (int i = 0; i < 3; i++) {
            double cofactors[3];
            scb_cross(map->rows[(i + 1) % 3], map->rows[(i + 2) % 3], cofactors);
            moved[i] = side * scb_dot(cofactors, SCB_WIDEN_POINT(normal));
        }
        store_direction(moved, normal);
    }
    if (mesh->tangents.data) {
        float *tangent = row_of(mesh->tangents, vertex);
        for (int i = 0; i < 3; i++)
            moved[i] = scb_dot(map->rows[i], SCB_WIDEN_POINT(tangent));
        store_direction(moved, tangent);
        tangent[3] *= (float)side;
    }
}

typedef struct skin_job {
    const deformable_mesh *mesh;
    joint_pose *joints;
    scb_affine from_world;
} skin_job;

static scb_status skin_vertices(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const skin_job *job = shared;
    const mesh_skin *skin = &job->mesh->skin;
    for (uint32_t vertex = (uint32_t)first; vertex < end; vertex++) {
        uint32_t source = source_vertex(job->mesh, vertex);
        const skin_influence *from = skin->influences + skin->starts[source];
        const skin_influence *to = skin->influences + skin->starts[source + 1];
        if (from == to)
            continue;
        double share = skin->dual_shares ? skin->dual_shares[source] : 0;
        scb_affine map = {0};
        for (const skin_influence *at = from; at < to; at++)
            add_scaled(&map, &job->joints[at->joint].map, (1 - share) * at->weight);
        if (share > 0) {
            scb_affine dual = blend_dual_quaternions(job->joints, from, to);
            add_scaled(&map, &dual, share);
        }
        map = scb_chain_affine(&job->from_world, &map);
        move_vertex(&job->mesh->input, vertex, &map);
    }
    return SCB_OK;
}

scb_status deform_apply_skin(deformable_mesh *mesh, const scb_affine *maps,
                             const scb_affine *from_world)
{
    skin_job job = {.mesh = mesh, .from_world = *from_world};
    SCB_TRY(WORKSPACE_NEW(&mesh->space, job.joints, mesh->skin.joint_count));
    for (uint32_t i = 0; i < mesh->skin.joint_count; i++) {
        job.joints[i].map = maps[i];
        if (mesh->skin.dual_shares)
            make_dual_quaternion(&job.joints[i]);
    }
    return workspace_for(&mesh->space, skin_vertices, &job, mesh->input.vertex_count, 4096);
}

/* One more joint, the mesh's own instance, holds the vertices that have none. */
static scb_status describe_joints(deformable_mesh *mesh, const uint32_t *joints,
                                  scb_deformer_input *out)
{
    const size_t count = mesh->skin.joint_count;
    uint32_t *instances = NULL;
    scb_affine *binds = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, instances, count + 1));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, binds, count + 1));
    memcpy(instances, joints, count * sizeof *instances);
    memcpy(binds, mesh->skin.inverse_binds, count * sizeof *binds);
    instances[count] = out->instance;
    binds[count] = SCB_IDENTITY;
    out->joint_count = (uint32_t)count + 1;
    out->joints = instances;
    out->inverse_binds = binds->rows[0];
    return SCB_OK;
}

static scb_status describe_influences(deformable_mesh *mesh, scb_deformer_input *out)
{
    const mesh_skin *skin = &mesh->skin;
    size_t most = deform_most_influences(mesh), count = mesh->input.vertex_count;
    bool is_dual = false;
    for (uint32_t vertex = 0; skin->dual_shares && vertex < mesh->source_vertex_count; vertex++)
        is_dual |= skin->dual_shares[vertex] > 0;
    import_leave_out(mesh->space.context, "animated dual quaternion blend", is_dual);
    scb_influence *rows = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, rows, most * count));
    out->influences = memset(rows, 0, most * count * sizeof *rows);
    out->influences_per_vertex = (uint32_t)most;
    for (uint32_t vertex = 0; vertex < count; vertex++, rows += most) {
        const size_t *start = &skin->starts[source_vertex(mesh, vertex)];
        rows[0] = (scb_influence){skin->joint_count, 1};
        for (size_t i = start[0]; i < start[1]; i++)
            rows[i - start[0]] =
                (scb_influence){skin->influences[i].joint, (float)skin->influences[i].weight};
    }
    return SCB_OK;
}

scb_status deform_describe(deformable_mesh *mesh, const uint32_t *joints, uint32_t instance,
                           scb_deformer_input *out)
{
    *out = (scb_deformer_input){.position_type = SCB_FLOAT64,
                                .positions = mesh->bind_pose[0],
                                .normals = mesh->bind_pose[1],
                                .tangents = mesh->bind_pose[2]};
    if (mesh->skin.joint_count == 0)
        return SCB_OK;
    out->instance = instance;
    SCB_TRY(describe_joints(mesh, joints, out));
    return describe_influences(mesh, out);
}
