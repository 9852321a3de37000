/* Everything but OpenCL, which is in <sceneblob/opencl.h>. */
#ifndef SCB_SCENEBLOB_H
#define SCB_SCENEBLOB_H

#include <sceneblob/animation.h>
#include <sceneblob/builder.h>
#include <sceneblob/bvh.h>
#include <sceneblob/file.h>
#include <sceneblob/format.h>
#include <sceneblob/inspect.h>
#include <sceneblob/materials.h>
#include <sceneblob/scene.h>
#include <sceneblob/tables.h>
#include <sceneblob/texels.h>

#endif
