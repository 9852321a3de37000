/* Affine transforms in double precision, laid out as scb_instance_input's. */
#ifndef SCB_IMPORT_MATRIX_H
#define SCB_IMPORT_MATRIX_H

#include <sceneblob/builder.h>

#include <stdbool.h>

typedef struct matrix {
    double rows[3][4];
} matrix;

matrix matrix_identity(void);
matrix matrix_translation(double x, double y, double z);
matrix matrix_scaling(double x, double y, double z);
/* Translation * rotation * scale. The rotation is a quaternion x y z w, of any length. */
matrix matrix_from_trs(const double translation[3], const double rotation[4],
                       const double scale[3]);
/* Applies `inner` first. */
matrix matrix_multiply(const matrix *outer, const matrix *inner);
double matrix_determinant(const matrix *m);
/* False if it has no inverse. */
bool matrix_invert(const matrix *m, matrix *out);
void matrix_apply(const matrix *m, const double point[3], double out[3]);
/* Sets the instance's transform and SCB_INPUT_TRANSFORM. */
void matrix_place(const matrix *m, scb_instance_input *instance);

#endif
