/* For test_user_tables.c, after the generated header. */

/* Copies each field through its own type, so that a wrong layout gives wrong numbers. */
kernel void rearrange(SCB_SCENE_ARGS)
{
    ulong i = get_global_id(0);
    odd_row from = odd_get(SCB_SCENE, i + 1);
    copy_row to = copy_get(SCB_SCENE, SCB_NO_ROW);
    to.tag = from.tag;
    for (int k = 0; k < 2; k++) {
        to.parts[k].at = from.parts[k].at.zyx;
        to.parts[k].wide =
            i + 1 < odd_count(SCB_SCENE) ? SCB_FIELD(SCB_SCENE, odd, i + 1, parts[k].wide) : 0;
    }
    copy_set(SCB_SCENE, i, to);
    copy_set(SCB_SCENE, copy_count(SCB_SCENE), to);
}

/* Work-item p gathers what placement p's triangle 1 finds, and counts itself in its row of heat. */
kernel void gather(SCB_SCENE_ARGS)
{
    uint p = get_global_id(0);
    scb_hit hit = {1, 0, 0, 1, p};
    found_row found = {{by_mesh_get(SCB_SCENE, by_mesh_find(SCB_SCENE, &hit)).value,
                        by_instance_get(SCB_SCENE, by_instance_find(SCB_SCENE, &hit)).value,
                        by_material_get(SCB_SCENE, by_material_find(SCB_SCENE, &hit)).value,
                        by_vertex_get(SCB_SCENE, by_vertex_find(SCB_SCENE, &hit, 2)).value}};
    found_set(SCB_SCENE, p, found);
    ulong row = heat_find(SCB_SCENE, &hit);
    if (row != SCB_NO_ROW)
        atomic_inc(&SCB_FIELD(SCB_SCENE, heat, row, value));
}
