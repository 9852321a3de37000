/* The per-ray calls in a kernel such as a user would write. */
#include "sceneblob.cl"

kernel void closest_hit(global const scb_ray *rays, global scb_hit *hits, uint count, uint mask,
                        SCB_SCENE_ARGS)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    scb_hit hit;
#ifdef WITH_MASK
    scb_intersect_masked(SCB_SCENE, rays[i], mask, &hit);
#else
    scb_intersect(SCB_SCENE, rays[i], &hit);
#endif
    hits[i] = hit;
}

kernel void any_hit(global const scb_ray *rays, global uchar *occluded, uint count, uint mask,
                    SCB_SCENE_ARGS)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
#ifdef WITH_MASK
    occluded[i] = scb_occluded_masked(SCB_SCENE, rays[i], mask);
#else
    occluded[i] = scb_occluded(SCB_SCENE, rays[i]);
#endif
}
