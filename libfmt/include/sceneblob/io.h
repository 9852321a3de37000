/* All of libsceneblob-io (pkg-config: sceneblob-io), which reads and writes other formats. */
#ifndef SCB_IO_H
#define SCB_IO_H

#include <sceneblob/export.h>
#include <sceneblob/import.h>
#include <sceneblob/render.h>
#include <sceneblob/sceneblob.h>

#endif
