/* The vertex and face lines of an OBJ, in world space. */
#include "export/obj/obj.h"

#include "base/colour.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum { FAR_DIGITS = 14 }; /* What a float32 and its residual hold. */

size_t obj_line_bytes(obj_lines kind, const scb_mesh *mesh)
{
    bool has_colours = kind == OBJ_POSITIONS && mesh->first_colour != SCB_NONE;
    return (has_colours ? 5 : 4) * DECIMAL_MAX_BYTES;
}

static char *format_positions(const export_job *job, const obj_placement *placed, size_t first,
                              size_t count, char *out)
{
    const scb_mesh *mesh = placed->mesh;
    bool moves = !scb_is_identity(&placed->to_world);
    for (size_t i = first; i < first + count; i++) {
        double point[3];
        scb_join_position((const float(*)[3])job->positions,
                          (const float(*)[3])job->position_residuals, mesh->first_vertex + i,
                          point);
        if (moves)
            scb_map_point(&placed->to_world, point, point);
        *out++ = 'v';
        for (size_t k = 0; k < 3; k++) {
            *out = ' ';
            out = export_has_residuals(job) ? decimal_write(out + 1, point[k], FAR_DIGITS)
                                            : decimal_write_exact(out + 1, point[k]);
        }
        for (size_t k = 0; mesh->first_colour != SCB_NONE && k < 3; k++) {
            float linear = export_clamp(job->colours[4 * (mesh->first_colour + i) + k]);
            *out = ' ';
            out = decimal_write(out + 1, (float)scb_linear_to_srgb(linear), 7);
        }
        *out++ = '\n';
    }
    return out;
}

static char *format_uvs(const export_job *job, const scb_mesh *mesh, size_t first, size_t count,
                        char *out)
{
    for (size_t i = first; i < first + count; i++) {
        const float *uv = job->uvs + 2 * (mesh->first_uv[0] + i);
        out = decimal_write_exact(stpcpy(out, "vt "), uv[0]);
        /* OBJ's v runs up the image. */
        out = decimal_write_exact(stpcpy(out, " "), 1 - (double)uv[1]);
        *out++ = '\n';
    }
    return out;
}

static char *format_normals(const export_job *job, const obj_placement *placed, size_t first,
                            size_t count, char *out)
{
    scb_affine linear = placed->to_world, inverse;
    for (int row = 0; row < 3; row++)
        linear.rows[row][3] = 0;
    bool turns = !scb_is_identity(&linear) && scb_invert_affine(&linear, &inverse);
    for (size_t i = first; i < first + count; i++) {
        const float *stored = job->normals + 3 * (placed->mesh->first_normal + i);
        double n[3] = {stored[0], stored[1], stored[2]};
        for (size_t k = 0; turns && k < 3; k++)
            n[k] = inverse.rows[0][k] * stored[0] + inverse.rows[1][k] * stored[1] +
                   inverse.rows[2][k] * stored[2];
        double length = turns ? sqrt(scb_dot(n, n)) : 1;
        out = stpcpy(out, "vn");
        for (size_t k = 0; k < 3; k++) {
            *out = ' ';
            out = decimal_write(out + 1, length > 0 ? n[k] / length : 0, 9);
        }
        *out++ = '\n';
    }
    return out;
}

static bool has_normals(const export_job *job, const scb_mesh *mesh, const uint32_t corners[3])
{
    for (size_t k = 0; mesh->first_normal != SCB_NONE && k < 3; k++) {
        const float *n = job->normals + 3 * ((size_t)mesh->first_normal + corners[k]);
        if (n[0] == 0 && n[1] == 0 && n[2] == 0)
            return false;
    }
    return mesh->first_normal != SCB_NONE;
}

static char *format_faces(const export_job *job, const obj_placement *placed, size_t first,
                          size_t count, char *out)
{
    const scb_mesh *mesh = placed->mesh;
    bool with_uvs = mesh->first_uv[0] != SCB_NONE;
    /* A mirror turns the winding, and the front must stay the front. */
    static const size_t kept[3] = {0, 1, 2}, reversed[3] = {0, 2, 1};
    const size_t *order = scb_determinant(&placed->to_world) < 0 ? reversed : kept;
    for (size_t i = first; i < first + count; i++) {
        const uint32_t *corners = job->triangles + 3 * (mesh->first_triangle + i);
        bool with_normals = has_normals(job, mesh, corners);
        *out++ = 'f';
        for (size_t k = 0; k < 3; k++) {
            uint32_t vertex = corners[order[k]];
            *out = ' ';
            out = decimal_write_integer(out + 1, placed->first_position + vertex);
            if (with_uvs || with_normals)
                *out++ = '/';
            if (with_uvs)
                out = decimal_write_integer(out, placed->first_uv + vertex);
            if (with_normals) {
                *out = '/';
                out = decimal_write_integer(out + 1, placed->first_normal + vertex);
            }
        }
        *out++ = '\n';
    }
    return out;
}

/* Points and lines have no normals in OBJ, and only lines have UVs. */
static char *format_round(const export_job *job, const obj_placement *placed, size_t first,
                          size_t count, char *out)
{
    const scb_mesh *mesh = placed->mesh;
    bool is_line = mesh->flags & SCB_MESH_SEGMENTS;
    for (size_t i = first; i < first + count; i++) {
        if (!export_has_primitive(job, mesh, i))
            continue;
        *out++ = is_line ? 'l' : 'p';
        for (size_t vertex = i; vertex <= i + is_line; vertex++) {
            out = decimal_write_integer(stpcpy(out, " "), placed->first_position + vertex);
            if (is_line && mesh->first_uv[0] != SCB_NONE)
                out = decimal_write_integer(stpcpy(out, "/"), placed->first_uv + vertex);
        }
        *out++ = '\n';
    }
    return out;
}

char *obj_format(const export_job *job, const obj_placement *placed, obj_lines kind, size_t first,
                 size_t count, char *out)
{
    switch (kind) {
    case OBJ_POSITIONS:
        return format_positions(job, placed, first, count, out);
    case OBJ_UVS:
        return format_uvs(job, placed->mesh, first, count, out);
    case OBJ_NORMALS:
        return format_normals(job, placed, first, count, out);
    default:
        return (SCB_MESH_IS_ROUND(*placed->mesh) ? format_round : format_faces)(job, placed, first,
                                                                                count, out);
    }
}
