/* The length unit and up axis of a file that assimp has read. */
#include "import/modules/assimp/describe.h"

#include <assimp/cimport.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A float32 that was written as 0.01 means 0.01. */
static double as_written(double length)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", length);
    double short_form = strtod(text, NULL);
    return fabs(short_form - length) < 0x1p-22 * length ? short_form : length;
}

/* The transform takes the up axis to +y, and a unit to its length in metres. */
static scb_units units_of_root(const struct aiMatrix4x4 *root)
{
    const float up[3] = {root->b1, root->b2, root->b3};
    uint32_t axis = 0;
    for (uint32_t i = 1; i < 3; i++)
        axis = fabsf(up[i]) > fabsf(up[axis]) ? i : axis;
    return (scb_units){.metres_per_unit = as_written(fabsf(up[axis])),
                       .up_axis = (up[axis] < 0 ? SCB_AXIS_MINUS_X : SCB_AXIS_X) + axis};
}

/* False unless the importer uses the root's transform only to change axes and units. */
static bool read_root(const struct aiScene *scene, scb_units *out)
{
    static const char *const turning[] = {"ASE",         "Discreet 3DS", "Doom 3",
                                          "Inter-Quake", "Quake",        "Return To Castle"};
    *out = units_of_root(&scene->mRootNode->mTransformation);
    if (is_from(scene, "Collada") || is_from(scene, "Industry Foundation"))
        return true;
    out->metres_per_unit = 0;
    for (size_t i = 0; i < sizeof turning / sizeof *turning; i++)
        if (is_from(scene, turning[i]))
            return true;
    out->up_axis = SCB_AXIS_UNSTATED;
    return false;
}

void describe_units(const struct aiScene *scene)
{
    assimp_record record = named_record(ASSIMP_UNITS, "");
    if (read_root(scene, &record.units))
        aiIdentityMatrix4(&scene->mRootNode->mTransformation);
    else if (is_from(scene, "Extensible 3D"))
        record.units = (scb_units){.metres_per_unit = 1, .up_axis = SCB_AXIS_Y};
    else if (is_from(scene, "Blender") || is_from(scene, "Additive manu"))
        record.units.up_axis = SCB_AXIS_Z;
    emit(&record);
}
