/* Prims as instances and lists. Prototypes become lists that many instances place. */
#include "import/usd/usd.h"

typedef SCB_ARRAY(scb_instance_input) instance_array;

static void hide(scb_instance_input *instance)
{
    instance->flags |= SCB_INPUT_MASK;
    instance->mask = 0;
}

static scb_status append(usd_reader *reader, instance_array *contents, scb_instance_input instance)
{
    return SCB_PUSH(contents, instance) ? SCB_OK : import_fail_memory(reader->context);
}

static bool has_keys(const usd_reader *reader, const usd_prim *prim)
{
    return prim && usd_find(reader, prim, "keyTimes", USD_DOUBLES).count > 0;
}

static scb_status gather_points(usd_reader *reader, const usd_prim *prim, instance_array *contents)
{
    usd_property prototypes = usd_find(reader, prim, "prototypes", USD_LINKS);
    usd_property choices = usd_find(reader, prim, "protoIndices", USD_INTEGERS);
    usd_property transforms = usd_find(reader, prim, "transforms", USD_DOUBLES);
    usd_property mask = usd_find(reader, prim, "mask", USD_INTEGERS);
    uint64_t broken_count = 0;
    for (size_t i = 0; i < choices.count; i++) {
        const usd_prim *prototype =
            usd_target(reader, &prototypes, ((const uint32_t *)choices.data)[i]);
        broken_count += !prototype || i >= transforms.count;
        if (!prototype || i >= transforms.count || !prototype->placed.name)
            continue;
        scb_instance_input instance = prototype->placed;
        scb_affine outer = usd_matrix(&transforms, i), inner = SCB_IDENTITY;
        if (instance.flags & SCB_INPUT_TRANSFORM)
            memcpy(inner.rows, instance.transform, sizeof inner.rows);
        scb_affine whole = scb_chain_affine(&outer, &inner);
        import_set_transform(&whole, &instance);
        if (i < mask.count && !((const uint32_t *)mask.data)[i])
            hide(&instance);
        SCB_TRY(append(reader, contents, instance));
    }
    for (size_t i = 0; i < prototypes.count; i++)
        import_leave_out(reader->context, "prototype animation",
                         has_keys(reader, usd_target(reader, &prototypes, i)));
    import_leave_out(reader->context, "broken point instance", broken_count);
    return SCB_OK;
}

static scb_status gather_children(usd_reader *reader, const usd_prim *prim,
                                  instance_array *contents)
{
    const usd_prim *prototype = usd_follow(reader, prim, "prototype");
    usd_property children = usd_find(reader, prototype ? prototype : prim, "children", USD_LINKS);
    for (size_t i = 0; i < children.count; i++) {
        const usd_prim *child = usd_target(reader, &children, i);
        if (!child || !child->placed.name)
            continue;
        /* `contents` is the next list that the builder gets. */
        usd_moving moving = {child,
                             scb_builder_count(reader->context->builder, SCB_TABLE_INSTANCES) +
                                 (uint32_t)contents->count};
        reader->prims.items[child - reader->prims.items].instance = moving.instance;
        if (has_keys(reader, child) && !SCB_PUSH(&reader->moving, moving))
            return import_fail_memory(reader->context);
        SCB_TRY(append(reader, contents, child->placed));
    }
    return SCB_OK;
}

static void report_unread(usd_reader *reader, const usd_prim *prim)
{
    static const char *const unread[][2] = {{"NurbsCurves", "curve set"},
                                            {"HermiteCurves", "curve set"},
                                            {"NurbsPatch", "NURBS patch"},
                                            {"TetMesh", "tetrahedral mesh"},
                                            {"Volume", "volume"},
                                            {"GeometryLight", "light"},
                                            {"PluginLight", "light"},
                                            {"LightFilter", "light filter"},
                                            {"GenerativeProcedural", "procedural"}};
    for (size_t i = 0; i < sizeof unread / sizeof *unread; i++)
        if (usd_is(prim, unread[i][0]))
            import_leave_out(reader->context, unread[i][1], 1);
    import_leave_out(reader->context, "mesh light",
                     usd_is(prim, "Mesh") && usd_number(reader, prim, "inputs:intensity", 0) > 0);
}

/* Unlike visibility, a purpose can be overridden further down, so it counts only where it is
 * computed. */
static bool is_stand_in(const usd_reader *reader, const usd_prim *prim)
{
    const char *purpose = usd_find(reader, prim, "purpose", USD_STRING).text;
    return purpose[0] && strcmp(purpose, "default") != 0 && strcmp(purpose, "render") != 0;
}

/* Sets what the prim's instance places: its mesh alone, its prototype, or a list of its own. */
static scb_status choose_target(usd_reader *reader, usd_prim *prim, instance_array *contents)
{
    scb_instance_input own = {.name = prim->name};
    bool is_round = usd_is(prim, "Points") || usd_is(prim, "BasisCurves");
    SCB_TRY((is_round ? usd_add_round_mesh : usd_add_mesh)(reader, prim, &own.target));
    const usd_prim *prototype = usd_follow(reader, prim, "prototype");
    bool needs_list = usd_is_camera_or_light(prim);
    if (prototype && own.target == SCB_NONE && !needs_list) {
        prim->placed = prototype->placed;
        return SCB_OK;
    }
    if (is_stand_in(reader, prim))
        hide(&own);
    if (own.target != SCB_NONE)
        SCB_TRY(append(reader, contents, own));
    SCB_TRY(gather_children(reader, prim, contents));
    SCB_TRY(gather_points(reader, prim, contents));
    prim->placed = own;
    if (contents->count == (own.target != SCB_NONE) && !needs_list)
        return SCB_OK;
    if (!usd_is(prim, "PointInstancer"))
        prim->placed.flags = 0;
    prim->placed.flags |= SCB_INSTANCE_OF_LIST;
    SCB_TRY(import_add_list(reader->context, prim->name, contents->items, (uint32_t)contents->count,
                            &prim->placed.target));
    if (needs_list && !is_stand_in(reader, prim))
        SCB_TRY(usd_add_camera_or_light(reader, prim, prim->placed.target));
    return SCB_OK;
}

scb_status usd_place(usd_reader *reader, usd_prim *prim)
{
    instance_array contents = {0};
    scb_status status = choose_target(reader, prim, &contents);
    free(contents.items);
    SCB_TRY(status);
    report_unread(reader, prim);
    scb_instance_input *placed = &prim->placed;
    /* An empty transform is kept, as a named place. */
    bool is_empty = !placed->name || placed->target == SCB_NONE;
    if (is_empty)
        *placed = (scb_instance_input){.target = SCB_NONE};
    placed->name = is_empty && !usd_is(prim, "Xform") ? NULL : prim->name;
    usd_property transform = usd_find(reader, prim, "transform", USD_DOUBLES);
    scb_affine map = usd_matrix(&transform, 0);
    if (transform.count > 0)
        import_set_transform(&map, placed);
    if (usd_says(reader, prim, "visibility", "invisible"))
        hide(placed);
    return SCB_OK;
}
