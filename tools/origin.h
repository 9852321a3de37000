/* Rays are float32 on the device, so they are only as fine as the scene is near to its origin. */
#ifndef SCB_TOOLS_ORIGIN_H
#define SCB_TOOLS_ORIGIN_H

#include <sceneblob/scene.h>

/* If scene `index` lies far from its origin, as float32 map coordinates do, replaces *scene by a
 * copy whose origin is among its contents, and says so. Ids and the source's coordinates stay. */
scb_status origin_bring_near(scb_scene **scene, uint32_t index, scb_error *err);

#endif
