/* A small scene with something in every table. */
#ifndef TESTS_SUPPORT_FURNISHED_H
#define TESTS_SUPPORT_FURNISHED_H

#include <sceneblob/scene.h>

/* Scene 0 holds textured, glowing balls with cut-outs, the first of radius 1 around zero. Scene 1
 * holds one such ball around (0, 0, 10). The typed table is "weights". */
scb_scene *furnished_scene(void);

#endif
