/* Morphing and skinning one vertex (spec/animation.md), in C that host and device both compile. */
#ifndef SCB_SKINNING_H
#define SCB_SKINNING_H

#include "sceneblob/animation_records.h"

#ifdef __OPENCL_VERSION__
#define SCB_SHARED_MEMORY global
#define SCB_SQUARE_ROOT sqrt
#else
#include <math.h>
#define SCB_SHARED_MEMORY
#define SCB_SQUARE_ROOT sqrtf
#endif

/* A deformer, with what it needs of its mesh. */
typedef struct scb_skinning_job {
    scb_deformer deformer;
    scb_u32 first_output; /* The vertices of all earlier jobs. */
    scb_u32 vertex_count;
    scb_u32 first_tangent; /* The mesh's, for their signs. */
    float shift[3];        /* From the bind pose's origin to the mesh's. */
} scb_skinning_job;
SCB_RECORD_SIZE(scb_skinning_job, 88);

/* Whole tables. A joint's matrix leads from its deformer's origin to that of the mesh. */
typedef struct scb_skinning_input {
    SCB_SHARED_MEMORY const float *shapes;
    SCB_SHARED_MEMORY const scb_influence *influences;
    SCB_SHARED_MEMORY const scb_transform *joints;
    SCB_SHARED_MEMORY const float *weights;
} scb_skinning_input;

typedef struct scb_posed_vertex {
    float position[3];
    float normal[3];
    float tangent[4];
} scb_posed_vertex;
SCB_RECORD_SIZE(scb_posed_vertex, 40);

/* `array` is the place of the positions, normals or tangents within a shape. */
static inline void scb_morph(const scb_skinning_input *input, const scb_skinning_job *job,
                             scb_u32 vertex, scb_u32 array, float *out)
{
    scb_u64 shape_rows = (scb_u64)job->vertex_count * SCB_SHAPE_ARRAY_COUNT(job->deformer.flags);
    scb_u64 row = job->deformer.first_shape_row + (scb_u64)array * job->vertex_count + vertex;
    for (int k = 0; k < 3; k++)
        out[k] = input->shapes[3 * row + (scb_u64)k];
    for (scb_u32 target = 0; target < job->deformer.target_count; target++) {
        float weight = input->weights[job->deformer.first_target + target];
        row += shape_rows;
        for (int k = 0; weight != 0 && k < 3; k++)
            out[k] += weight * input->shapes[3 * row + (scb_u64)k];
    }
}

static inline scb_transform scb_blend_joints(const scb_skinning_input *input,
                                             const scb_skinning_job *job, scb_u32 vertex)
{
    scb_transform sum = {{{0}}};
    float total = 0;
    scb_u32 count = job->deformer.influences_per_vertex;
    for (scb_u32 i = 0; i < count; i++) {
        scb_influence influence =
            input->influences[job->deformer.first_influence + (scb_u64)vertex * count + i];
        if (!(influence.weight > 0) || influence.joint >= job->deformer.joint_count)
            continue;
        scb_transform joint = input->joints[job->deformer.first_joint + influence.joint];
        for (int k = 0; k < 12; k++)
            sum.rows[k / 4][k % 4] += influence.weight * joint.rows[k / 4][k % 4];
        total += influence.weight;
    }
    for (int k = 0; k < 12; k++) {
        float unskinned = k % 4 == 3 ? job->shift[k / 4] : (float)(k / 4 == k % 4);
        sum.rows[k / 4][k % 4] = total > 0 ? sum.rows[k / 4][k % 4] / total : unskinned;
    }
    return sum;
}

/* The inverse transpose of the linear part, times a positive number. */
static inline scb_transform scb_normal_matrix(const scb_transform *map)
{
    scb_transform out = {{{0}}};
    float determinant = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            out.rows[i][j] =
                map->rows[(i + 1) % 3][(j + 1) % 3] * map->rows[(i + 2) % 3][(j + 2) % 3] -
                map->rows[(i + 1) % 3][(j + 2) % 3] * map->rows[(i + 2) % 3][(j + 1) % 3];
    for (int j = 0; j < 3; j++)
        determinant += map->rows[0][j] * out.rows[0][j];
    for (int k = 0; determinant < 0 && k < 9; k++)
        out.rows[k / 3][k % 3] = -out.rows[k / 3][k % 3];
    return out;
}

/* `w` is 1 for a point, and 0 for a direction, which is then normalised or made zero. */
static inline void scb_skin_vector(const scb_transform *map, float w, float *vector)
{
    float mapped[3], square = 0;
    for (int i = 0; i < 3; i++) {
        mapped[i] = map->rows[i][0] * vector[0] + map->rows[i][1] * vector[1] +
                    map->rows[i][2] * vector[2] + map->rows[i][3] * w;
        square += mapped[i] * mapped[i];
    }
    for (int i = 0; i < 3; i++)
        vector[i] = w != 0 ? mapped[i] : square > 0 ? mapped[i] / SCB_SQUARE_ROOT(square) : 0;
}

/* Leaves the tangent's sign at 0. */
static inline scb_posed_vertex scb_pose_vertex(const scb_skinning_input *input,
                                               const scb_skinning_job *job, scb_u32 vertex)
{
    scb_posed_vertex out = {{0}, {0}, {0}};
    scb_transform map = scb_blend_joints(input, job, vertex);
    scb_morph(input, job, vertex, 0, out.position);
    scb_skin_vector(&map, 1, out.position);
    if (job->deformer.flags & SCB_SHAPE_NORMALS) {
        scb_transform for_normals = scb_normal_matrix(&map);
        scb_morph(input, job, vertex, 1, out.normal);
        scb_skin_vector(&for_normals, 0, out.normal);
    }
    if (job->deformer.flags & SCB_SHAPE_TANGENTS) {
        scb_morph(input, job, vertex, SCB_SHAPE_ARRAY_COUNT(job->deformer.flags) - 1, out.tangent);
        scb_skin_vector(&map, 0, out.tangent);
    }
    return out;
}

#endif
