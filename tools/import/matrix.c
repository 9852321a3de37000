#include "matrix.h"

#include <math.h>
#include <string.h>

matrix matrix_identity(void)
{
    return matrix_scaling(1, 1, 1);
}

matrix matrix_translation(double x, double y, double z)
{
    return (matrix){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

matrix matrix_scaling(double x, double y, double z)
{
    return (matrix){{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}}};
}

matrix matrix_from_trs(const double translation[3], const double rotation[4], const double scale[3])
{
    double x = rotation[0];
    double y = rotation[1];
    double z = rotation[2];
    double w = rotation[3];
    double length_squared = x * x + y * y + z * z + w * w;
    double s = length_squared > 0 ? 2 / length_squared : 0;
    matrix m = {{{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), 0},
                 {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), 0},
                 {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), 0}}};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            m.rows[row][column] *= scale[column];
        m.rows[row][3] = translation[row];
    }
    return m;
}

matrix matrix_multiply(const matrix *outer, const matrix *inner)
{
    matrix product;
    for (int row = 0; row < 3; row++) {
        const double *factors = outer->rows[row];
        for (int column = 0; column < 4; column++)
            product.rows[row][column] = factors[0] * inner->rows[0][column] +
                                        factors[1] * inner->rows[1][column] +
                                        factors[2] * inner->rows[2][column];
        product.rows[row][3] += factors[3];
    }
    return product;
}

static double cofactor(const matrix *m, int row, int column)
{
    const double *first = m->rows[(row + 1) % 3];
    const double *second = m->rows[(row + 2) % 3];
    return first[(column + 1) % 3] * second[(column + 2) % 3] -
           first[(column + 2) % 3] * second[(column + 1) % 3];
}

double matrix_determinant(const matrix *m)
{
    return m->rows[0][0] * cofactor(m, 0, 0) + m->rows[0][1] * cofactor(m, 0, 1) +
           m->rows[0][2] * cofactor(m, 0, 2);
}

bool matrix_invert(const matrix *m, matrix *out)
{
    double determinant = matrix_determinant(m);
    if (!isnormal(determinant))
        return false;
    matrix inverse = {0};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            inverse.rows[i][j] = cofactor(m, j, i) / determinant;
            inverse.rows[i][3] -= inverse.rows[i][j] * m->rows[j][3];
        }
    *out = inverse;
    return true;
}

void matrix_apply(const matrix *m, const double point[3], double out[3])
{
    double moved[3];
    for (int row = 0; row < 3; row++)
        moved[row] = m->rows[row][0] * point[0] + m->rows[row][1] * point[1] +
                     m->rows[row][2] * point[2] + m->rows[row][3];
    memcpy(out, moved, sizeof moved);
}

void matrix_place(const matrix *m, scb_instance_input *instance)
{
    memcpy(instance->transform, m->rows, sizeof instance->transform);
    instance->flags |= SCB_INPUT_TRANSFORM;
}
