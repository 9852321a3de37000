/* A small scene that has every type of section, if it is far, and every kind of tree and leaf. */
#ifndef TESTS_SUPPORT_SPECIMEN_H
#define TESTS_SUPPORT_SPECIMEN_H

#include <sceneblob/sceneblob.h>

#include <stdbool.h>

typedef struct specimen_size {
    uint32_t ground_side; /* In quads. */
    uint32_t crowd_side;  /* A list of this many instances is placed this many times. */
    double origin;        /* On each axis. Unless it is zero, the file has residuals. */
    bool is_lively; /* All of the far specimen, wherever it lies, and meshes that change in "world".
                     */
} specimen_size;

#define SPECIMEN_TINY ((specimen_size){2, 0, 0, false})
#define SPECIMEN_FAR ((specimen_size){2, 0, 20000.1, false})
#define SPECIMEN_LIVELY ((specimen_size){2, 0, 0, true})
#define SPECIMEN_LIVELY_FAR ((specimen_size){2, 0, 20000.1, true})
/* The crowd is large enough to be linked rather than flattened. */
#define SPECIMEN_NESTED ((specimen_size){5, 33, 0, false})
/* Positions, triangles, nodes and leaves take several chunks each. */
#define SPECIMEN_LARGE ((specimen_size){310, 33, 0, false})

/* Only the library allocates, but for one array; any failure is returned. */
scb_status specimen_build(specimen_size size, scb_scene **out, scb_error *err);

/* A copy of a scene's plain file, aligned so that opening borrows it. Release it with free(). */
uint8_t *specimen_copy_image(const scb_scene *scene, size_t *size_bytes);

#endif
