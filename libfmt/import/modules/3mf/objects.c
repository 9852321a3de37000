/* The build: objects as prototypes, and items, components and a slicer's volumes as their
 * instances. */
#include "import/modules/3mf/package.h"

static const settings no_settings = {.object = SCB_NONE};

/* Reports what a mesh that is not printed would have done to the others. */
static bool is_printed(role purpose, uint32_t own_filament, uint32_t outer_filament)
{
    helper_leave_out("negative volume", purpose == NEGATIVE);
    helper_leave_out("support mesh", purpose == SUPPORT);
    helper_leave_out("modifier colour",
                     purpose == MODIFIER && own_filament > 0 && own_filament != outer_filament);
    return purpose == PRINTED;
}

/* Whether the volumes are stretches that follow one another and make up the mesh. */
static bool divides_mesh(const settings *object, size_t triangle_count)
{
    size_t next = 0;
    for (const settings *volume = object + 1; volume <= object + object->volume_count; volume++) {
        if (volume->first_triangle != next || volume->last_triangle < next)
            return false;
        next = (size_t)volume->last_triangle + 1;
    }
    return next == triangle_count;
}

static void emit_volumes(package *p, const resource *object, const settings *own, const char *name,
                         uint32_t filament, index_array *children)
{
    size_t count = object->mesh.corners.count / 3;
    if (count == 0)
        return;
    if (!divides_mesh(own, count)) {
        helper_leave_out("outdated volume list", own->volume_count > 1 || (own->volume_count == 1 &&
                                                                           own[1].role != PRINTED));
        helper_check(SCB_PUSH(children, emit_mesh(p, &object->mesh, 0, count, name, filament)));
        return;
    }
    for (const settings *volume = own + 1; volume <= own + own->volume_count; volume++) {
        if (!is_printed(volume->role, volume->filament, filament))
            continue;
        uint32_t prim = emit_mesh(
            p, &object->mesh, volume->first_triangle, (size_t)volume->last_triangle + 1,
            volume->name ? volume->name : name, volume->filament ? volume->filament : filament);
        helper_check(SCB_PUSH(children, prim));
    }
}

/* Volumes are in the components' order, and several may share one mesh. */
static const settings *volume_of(const settings *object, size_t place, uint32_t id)
{
    if (place < object->volume_count && object[1 + place].object == id)
        return &object[1 + place];
    for (const settings *volume = object + 1; volume <= object + object->volume_count; volume++)
        if (volume->object == id)
            return volume;
    return &no_settings;
}

/* Settings know an object by its id alone, which a mesh in another part may have too. */
static const settings *settings_of(const package *p, component placed)
{
    bool is_meant =
        placed.part == ROOT_PART || find_resource(p, placed.part, placed.object)->count > 0;
    const settings *found = is_meant ? find_settings(p, placed.object) : NULL;
    return found ? found : &no_settings;
}

static void place(package *p, component placed, uint32_t outer_part, const settings *volume,
                  uint32_t filament, index_array *siblings);

static uint32_t emit_object(package *p, component placed, const char *name, uint32_t filament)
{
    const uint32_t key[] = {placed.part, placed.object, filament};
    uint32_t prim = scb_dict_get(&p->prototypes, key, sizeof key);
    if (prim != SCB_NONE)
        return prim;
    resource *object = find_resource(p, placed.part, placed.object);
    const settings *own = settings_of(p, placed);
    index_array children = {0};
    emit_volumes(p, object, own, name, filament, &children);
    size_t first = object->first, count = object->count;
    bool is_one_mesh = count == 0 && children.count == 1;
    object->is_open = true;
    for (size_t i = 0; i < count; i++) {
        component inner = p->components.items[first + i];
        place(p, inner, placed.part, volume_of(own, i, inner.object), filament, &children);
    }
    /* Reading a part moves the resources. */
    find_resource(p, placed.part, placed.object)->is_open = false;
    if (!is_one_mesh)
        emit_property(USD_LINKS, 1, "children", ITEMS_OF(children), "");
    prim = is_one_mesh ? children.items[0] : emit_prim(p, name, "");
    free(children.items);
    helper_check(scb_dict_set(&p->prototypes, key, sizeof key, prim));
    return prim;
}

static const resource *find_object(package *p, component placed)
{
    if (p->parts.items[placed.part].metres_per_unit == 0)
        parse_model(p, placed.part);
    const resource *object = find_resource(p, placed.part, placed.object);
    if (!object || object->kind != OBJECT || object->is_open)
        refuse(p, "%s: object %u is %s", p->parts.items[placed.part].path, placed.object,
               object && object->is_open ? "a component of itself" : "absent");
    return object;
}

/* `filament` is that of the outer object. */
static void place(package *p, component placed, uint32_t outer_part, const settings *volume,
                  uint32_t filament, index_array *siblings)
{
    const resource *object = find_object(p, placed);
    const settings *own = settings_of(p, placed);
    uint32_t chosen = volume->filament ? volume->filament : own->filament;
    if (!is_printed(volume->role != PRINTED ? volume->role : object->role, chosen, filament))
        return;
    const char *name = own->name ? own->name : object->name;
    name = volume->name ? volume->name : name;
    bool is_hidden = object->is_hidden || !placed.is_printed;
    helper_leave_out("unprinted object", !placed.is_printed);
    emit_link("prototype", emit_object(p, placed, name, chosen ? chosen : filament), "");
    for (int i = 0; i < 12; i++)
        placed.columns[i] *= p->parts.items[placed.part].metres_per_unit /
                             p->parts.items[outer_part].metres_per_unit;
    emit_property(USD_DOUBLES, 16, "transform",
                  (helper_part){placed.columns, sizeof placed.columns}, "");
    if (is_hidden)
        emit_string("visibility", "invisible");
    helper_check(SCB_PUSH(siblings, emit_prim(p, name, "")));
}

void emit_build(package *p)
{
    index_array children = {0};
    for (size_t i = 0; i < p->items.count; i++)
        place(p, p->items.items[i], ROOT_PART, &no_settings, 1, &children);
    emit_property(USD_LINKS, 1, "children", ITEMS_OF(children), "");
    free(children.items);
}
