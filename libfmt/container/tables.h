/* A scene as separate arrays, indexed by SCB_TABLE_*: what the scene builder, the BVH builder
 * and the container hand to one another. */
#ifndef SCB_CONTAINER_TABLES_H
#define SCB_CONTAINER_TABLES_H

#include "base/array.h"
#include "records/bvh.h"

#include <sceneblob/scene.h>

typedef struct scb_tables {
    scb_rows of[SCB_TABLE_COUNT];
} scb_tables;

#endif
