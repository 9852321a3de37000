#include "base/affine.h"

scb_affine scb_affine_from_trs(const double translation[3], const double rotation[4],
                               const double scale[3])
{
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    double length_squared = x * x + y * y + z * z + w * w;
    double s = length_squared > 0 ? 2 / length_squared : 0;
    scb_affine map = {{{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), 0},
                       {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), 0},
                       {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), 0}}};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            map.rows[row][column] *= scale[column];
        map.rows[row][3] = translation[row];
    }
    return map;
}

bool scb_invert_affine(const scb_affine *map, scb_affine *out)
{
    double determinant = scb_determinant(map);
    if (!isnormal(determinant))
        return false;
    scb_affine inverse = {0};
    for (int j = 0; j < 3; j++) {
        double cofactors[3];
        scb_cross(map->rows[(j + 1) % 3], map->rows[(j + 2) % 3], cofactors);
        for (int i = 0; i < 3; i++) {
            inverse.rows[i][j] = cofactors[i] / determinant;
            inverse.rows[i][3] -= inverse.rows[i][j] * map->rows[j][3];
        }
    }
    *out = inverse;
    return true;
}
