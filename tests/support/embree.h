/* A scene's primitives in Embree, as an independent tracer. Only with SCB_HAVE_EMBREE. */
#ifndef TESTS_SUPPORT_EMBREE_H
#define TESTS_SUPPORT_EMBREE_H

#include <sceneblob/scene.h>

#include <stdbool.h>

#ifdef SCB_HAVE_EMBREE
#if SCB_HAVE_EMBREE == 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

/* Holds the default scene, whose origin must be zero, with a geometry for each placement. It
 * waits for rtcCommitScene, but the meshes of transformed placements are built already. */
RTCScene embree_make_scene(RTCDevice device, const scb_scene *scene, enum RTCSceneFlags flags,
                           enum RTCBuildQuality quality);

struct RTCRay embree_convert_ray(const scb_ray *ray);
scb_hit embree_intersect(RTCScene scene, const scb_ray *ray);
bool embree_occluded(RTCScene scene, const scb_ray *ray);

typedef enum embree_verdict {
    EMBREE_SAME,
    EMBREE_EXCUSED,  /* A tie, or within rounding of an edge or of the interval's ends. */
    EMBREE_IS_WRONG, /* By double precision. */
    EMBREE_IS_RIGHT  /* And we are not. */
} embree_verdict;

/* Judges our closest hit against Embree's. A scene with round meshes must hold nothing else, and
 * no transform. */
embree_verdict embree_judge(const scb_scene *scene, const scb_ray *ray, const scb_hit *ours,
                            const scb_hit *theirs);

#endif
#endif
