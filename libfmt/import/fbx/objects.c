#include "import/fbx/objects.h"

#include "base/sizes.h"

#include <xxhash.h>

enum { POOL_BYTES = 1 << 15, MAX_TEMPLATES = 64 };

void *fbx_keep(fbx_graph *g, size_t size_bytes)
{
    size_bytes = scb_round_up(size_bytes + !size_bytes, sizeof(double));
    if (size_bytes > g->pool_bytes) {
        size_t block_bytes = scb_larger(size_bytes, POOL_BYTES);
        char *block = workspace_allocate(&g->space, block_bytes, 1);
        if (!block)
            return NULL;
        g->pool = block;
        g->pool_bytes = block_bytes;
    }
    g->pool += size_bytes;
    g->pool_bytes -= size_bytes;
    return memset(g->pool - size_bytes, 0, size_bytes);
}

const char *fbx_text(fbx_graph *g, text_span text)
{
    static const char quote[] = "&quot;";
    char *copy = fbx_keep(g, 2 * scan_length(text) + 1);
    if (!copy || text.at == text.end)
        return copy;
    scb_repair_utf8(text.at, scan_length(text), copy);
    if (g->document.is_binary)
        return copy;
    char *out = copy;
    for (const char *at = copy; *at;) {
        bool is_quote = *at == '&' && strncmp(at, quote, strlen(quote)) == 0;
        *out++ = *(is_quote ? "\"" : at);
        at += is_quote ? strlen(quote) : 1;
    }
    *out = 0;
    return copy;
}

/* Properties */

static uint64_t hash_name(const fbx_graph *g, const fbx_record *list, text_span name)
{
    uint64_t row = (uint64_t)(list - g->document.records.items);
    return XXH3_64bits(name.at, scan_length(name)) + row * 0x9e3779b97f4a7c15;
}

static scb_status index_properties(fbx_graph *g, const fbx_record *owner, const fbx_record **out)
{
    const fbx_document *d = &g->document;
    const fbx_record *list = fbx_child(owner, "Properties70");
    *out = list = list ? list : fbx_child(owner, "Properties60");
    FBX_EACH_CHILD (property, list)
        if (!scb_index_store(&g->properties, hash_name(g, list, fbx_value_at(d, property, 0).text),
                             (uint32_t)(property - d->records.items)))
            return import_fail_memory(d->context);
    return SCB_OK;
}

static const fbx_record *find_property(const fbx_graph *g, const fbx_record *list, text_span name)
{
    uint32_t row = list ? scb_index_find(&g->properties, hash_name(g, list, name)) : SCB_NONE;
    const fbx_record *found = row == SCB_NONE ? NULL : &g->document.records.items[row];
    return found && fbx_same(fbx_value_at(&g->document, found, 0).text, name) ? found : NULL;
}

const fbx_record *fbx_property(const fbx_graph *g, const fbx_object *object, text_span name)
{
    const fbx_record *own = find_property(g, object->properties, name);
    return own ? own : find_property(g, object->defaults, name);
}

/* The name, one or two names of its type, and flags come first. */
static size_t first_value(const fbx_record *property)
{
    return property && fbx_is(property->name, "P") ? 4 : 3;
}

size_t fbx_property_numbers(const fbx_graph *g, const fbx_record *property, double *out,
                            size_t count)
{
    size_t first = first_value(property), found = 0;
    for (; property && found < count && first + found < property->value_count; found++) {
        fbx_value value = fbx_value_at(&g->document, property, first + found);
        if (value.text.at)
            break;
        out[found] = value.number;
    }
    return found;
}

double fbx_number(const fbx_graph *g, const fbx_object *object, const char *name, double fallback)
{
    fbx_property_numbers(g, fbx_property(g, object, fbx_span(name)), &fallback, 1);
    return fallback;
}

void fbx_vector(const fbx_graph *g, const fbx_object *object, const char *name, double out[3])
{
    fbx_property_numbers(g, fbx_property(g, object, fbx_span(name)), out, 3);
}

text_span fbx_string(const fbx_graph *g, const fbx_object *object, const char *name)
{
    const fbx_record *property = fbx_property(g, object, fbx_span(name));
    return fbx_value_at(&g->document, property, first_value(property)).text;
}

/* Objects and links */

scb_status fbx_add_object(fbx_graph *g, fbx_kind kind, const fbx_record *record, fbx_object **out)
{
    *out = fbx_keep(g, sizeof **out);
    if (!*out || !SCB_PUSH(&g->objects, *out))
        return import_fail_memory(g->space.context);
    **out = (fbx_object){.kind = kind, .row = SCB_NONE, .record = record};
    return SCB_OK;
}

scb_status fbx_add_link(fbx_graph *g, fbx_object *source, fbx_object *target, text_span property)
{
    fbx_link *link = fbx_keep(g, sizeof *link);
    if (!link)
        return import_fail_memory(g->space.context);
    *link = (fbx_link){source, target, property, NULL, source->first_out};
    *(target->last_in ? &target->last_in->next_in : &target->first_in) = link;
    target->last_in = source->first_out = link;
    return SCB_OK;
}

/* Version 7 gives numbers to objects, and version 6 knows them by class and name. */
static text_span key_of(const fbx_value *id)
{
    const char *number = (const char *)&id->integer;
    return id->text.at ? id->text : (text_span){number, number + sizeof id->integer};
}

fbx_object *fbx_find_object(const fbx_graph *g, fbx_value id)
{
    uint32_t index = scb_dict_get(&g->ids, key_of(&id).at, scan_length(key_of(&id)));
    return index == SCB_NONE ? NULL : g->objects.items[index];
}

/* The first object with an id keeps it. */
static scb_status give_id(fbx_graph *g, fbx_value id, size_t index)
{
    return fbx_find_object(g, id) ||
                   scb_dict_set(&g->ids, key_of(&id).at, scan_length(key_of(&id)), (uint32_t)index)
               ? SCB_OK
               : import_fail_memory(g->space.context);
}

/* Text has "Class::name", and binary "name", a zero, a one and "Class". */
static text_span strip_class(const fbx_document *d, text_span name)
{
    const char *mark =
        name.at ? memmem(name.at, scan_length(name), d->is_binary ? "\0\1" : "::", 2) : NULL;
    if (!mark)
        return name;
    return d->is_binary ? (text_span){name.at, mark} : (text_span){mark + 2, name.end};
}

static fbx_kind attribute_kind(text_span subclass)
{
    static const char *const names[] = {[FBX_MESH] = "Mesh",
                                        [FBX_CAMERA] = "Camera",
                                        [FBX_LIGHT] = "Light",
                                        [FBX_LOD_GROUP] = "LodGroup",
                                        [FBX_NURBS] =
                                            "Nurb Nurbs NurbsSurface TrimNurbsSurface Patch Subdiv",
                                        [FBX_LINE] = "Line NurbsCurve"};
    for (fbx_kind kind = FBX_MESH; kind <= FBX_LINE; kind++)
        if (scan_is_one_of(subclass, names[kind]))
            return kind;
    return FBX_OTHER;
}

static fbx_kind kind_of(text_span class, text_span subclass)
{
    static const struct {
        const char *class, *subclass;
        fbx_kind kind;
    } kinds[] = {{"AnimationCurve", NULL, FBX_CURVE},
                 {"AnimationCurveNode", NULL, FBX_CURVE_NODE},
                 {"Model", NULL, FBX_MODEL},
                 {"Material", NULL, FBX_MATERIAL},
                 {"Texture", NULL, FBX_TEXTURE},
                 {"LayeredTexture", NULL, FBX_LAYERED_TEXTURE},
                 {"Video", NULL, FBX_VIDEO},
                 {"Geometry", "Shape", FBX_SHAPE},
                 {"Deformer", "Skin", FBX_SKIN},
                 {"Deformer", "Cluster", FBX_CLUSTER},
                 {"Deformer", "BlendShape", FBX_BLEND_SHAPE},
                 {"Deformer", "BlendShapeChannel", FBX_BLEND_CHANNEL},
                 {"Deformer", "VertexCacheDeformer", FBX_VERTEX_CACHE},
                 {"Constraint", NULL, FBX_CONSTRAINT},
                 {"CollectionExclusive", "DisplayLayer", FBX_DISPLAY_LAYER},
                 {"AnimationStack", NULL, FBX_STACK},
                 {"AnimationLayer", NULL, FBX_LAYER}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (fbx_is(class, kinds[i].class) &&
            (!kinds[i].subclass || fbx_is(subclass, kinds[i].subclass)))
            return kinds[i].kind;
    return fbx_is(class, "Geometry") || fbx_is(class, "NodeAttribute") ? attribute_kind(subclass)
                                                                       : FBX_OTHER;
}

typedef struct templates {
    struct {
        text_span class, name;
        const fbx_record *properties;
    } items[MAX_TEMPLATES];
    size_t count;
} templates;

static scb_status read_templates(fbx_graph *g, templates *all)
{
    const fbx_document *d = &g->document;
    const fbx_record *definitions = fbx_child(d->records.items, "Definitions");
    FBX_EACH_CHILD (type, definitions) {
        const fbx_record *template = fbx_child(type, "PropertyTemplate");
        if (!template || all->count == MAX_TEMPLATES)
            continue;
        all->items[all->count].class = fbx_value_at(d, type, 0).text;
        all->items[all->count].name = fbx_value_at(d, template, 0).text;
        SCB_TRY(index_properties(g, template, &all->items[all->count++].properties));
    }
    return SCB_OK;
}

/* All attributes share one template, which suits only one kind of them. */
static const fbx_record *find_defaults(const templates *all, const fbx_object *object)
{
    for (size_t i = 0; i < all->count; i++) {
        text_span name = all->items[i].name;
        if (fbx_same(all->items[i].class, object->record->name) &&
            (object->kind != FBX_CAMERA || scan_is_one_of(name, "FbxCamera KFbxCamera")) &&
            (object->kind != FBX_LIGHT || scan_is_one_of(name, "FbxLight KFbxLight")))
            return all->items[i].properties;
    }
    return NULL;
}

/* Version 6 writes a shared mesh out in each of its models, under one name. */
static fbx_object *find_shared_mesh(const fbx_graph *g, const fbx_record *record, fbx_value name)
{
    static const char *const arrays[] = {"Vertices", "PolygonVertexIndex"};
    fbx_object *mesh = name.text.at ? fbx_find_object(g, name) : NULL;
    if (!mesh || mesh->kind != FBX_MESH || mesh->record->size > record->size)
        return NULL;
    for (size_t i = 0; i < 2; i++)
        if (!fbx_same(fbx_child_array(&g->document, record, arrays[i]).source,
                      fbx_child_array(&g->document, mesh->record, arrays[i]).source))
            return NULL;
    return mesh;
}

fbx_object *fbx_find_channel(const fbx_graph *g, const fbx_object *mesh, text_span name)
{
    uint32_t index =
        mesh ? scb_index_find(&g->channels, hash_name(g, mesh->record, name)) : SCB_NONE;
    return index != SCB_NONE && fbx_same(g->objects.items[index]->name, name)
               ? g->objects.items[index]
               : NULL;
}

/* Gives version 6's shapes the deformer and channels that version 7 has. */
static scb_status add_embedded_shapes(fbx_graph *g, fbx_object *mesh)
{
    fbx_object *deformer = NULL, *channel = NULL, *shape = NULL;
    FBX_EACH_CHILD (record, mesh->record) {
        if (!fbx_is(record->name, "Shape"))
            continue;
        if (!deformer) {
            SCB_TRY(fbx_add_object(g, FBX_BLEND_SHAPE, NULL, &deformer));
            SCB_TRY(fbx_add_link(g, deformer, mesh, (text_span){0}));
        }
        SCB_TRY(fbx_add_object(g, FBX_BLEND_CHANNEL, NULL, &channel));
        SCB_TRY(fbx_add_object(g, FBX_SHAPE, record, &shape));
        channel->name = shape->name = fbx_value_at(&g->document, record, 0).text;
        channel->properties = mesh->properties;
        if (!scb_index_store(&g->channels, hash_name(g, mesh->record, channel->name),
                             (uint32_t)g->objects.count - 2))
            return import_fail_memory(g->space.context);
        SCB_TRY(fbx_add_link(g, channel, deformer, (text_span){0}));
        SCB_TRY(fbx_add_link(g, shape, channel, (text_span){0}));
    }
    return SCB_OK;
}

static scb_status add_embedded(fbx_graph *g, fbx_object *model, fbx_kind kind)
{
    if (kind == FBX_OTHER || (kind == FBX_MESH && !fbx_child(model->record, "Vertices")))
        return SCB_OK;
    fbx_value name = fbx_child_value(&g->document, model->record, "NodeAttributeName");
    model->embedded = kind == FBX_MESH ? find_shared_mesh(g, model->record, name) : NULL;
    if (!model->embedded) {
        SCB_TRY(fbx_add_object(g, kind, model->record, &model->embedded));
        model->embedded->name = model->name;
        model->embedded->properties = model->properties;
        if (name.text.at)
            SCB_TRY(give_id(g, name, g->objects.count - 1));
        SCB_TRY(add_embedded_shapes(g, model->embedded));
    }
    return fbx_add_link(g, model->embedded, model, (text_span){0});
}

static scb_status read_object(fbx_graph *g, const templates *all, const fbx_record *record)
{
    const fbx_document *d = &g->document;
    fbx_value id = fbx_value_at(d, record, 0);
    size_t name_at = id.text.at ? 0 : 1;
    text_span subclass = fbx_value_at(d, record, name_at + 1).text;
    fbx_kind kind = kind_of(record->name, subclass);
    fbx_object *object = NULL;
    if (kind == FBX_OTHER || fbx_find_object(g, id))
        return SCB_OK;
    SCB_TRY(fbx_add_object(g, kind, record, &object));
    SCB_TRY(give_id(g, id, g->objects.count - 1));
    object->name = strip_class(d, fbx_value_at(d, record, name_at).text);
    object->defaults = find_defaults(all, object);
    SCB_TRY(index_properties(g, record, &object->properties));
    return kind == FBX_MODEL && id.text.at ? add_embedded(g, object, attribute_kind(subclass))
                                           : SCB_OK;
}

static scb_status read_link(fbx_graph *g, const fbx_record *record)
{
    const fbx_document *d = &g->document;
    text_span form = fbx_value_at(d, record, 0).text;
    fbx_object *source = fbx_find_object(g, fbx_value_at(d, record, 1));
    fbx_object *target = fbx_find_object(g, fbx_value_at(d, record, 2));
    if (!source || !target || !(fbx_is(form, "OO") || fbx_is(form, "OP")))
        return SCB_OK;
    if (target->embedded && source->kind >= FBX_SKIN && source->kind <= FBX_VERTEX_CACHE)
        target = target->embedded;
    return fbx_add_link(g, source, target, fbx_value_at(d, record, 3).text);
}

scb_status fbx_read_graph(fbx_graph *g)
{
    static const char binary_root[] = "Scene\0\1Model";
    fbx_document *d = &g->document;
    SCB_TRY(fbx_parse(d));
    const fbx_record *objects = fbx_child(d->records.items, "Objects");
    const fbx_record *links = fbx_child(d->records.items, "Connections");
    if (!objects || !links)
        return import_fail(d->context, d->file, "it has no %s: it is truncated, or not FBX",
                           objects ? "Connections" : "Objects");
    /* The root has the file's settings as its properties. */
    const fbx_record *settings = fbx_child(d->records.items, "GlobalSettings");
    fbx_object *root = NULL;
    SCB_TRY(fbx_add_object(g, FBX_ROOT, settings ? settings : fbx_child(objects, "GlobalSettings"),
                           &root));
    SCB_TRY(index_properties(g, root->record, &root->properties));
    text_span root_name = {binary_root, binary_root + sizeof binary_root - 1};
    SCB_TRY(
        give_id(g, (fbx_value){.text = d->is_binary ? root_name : fbx_span("Model::Scene")}, 0));
    SCB_TRY(give_id(g, (fbx_value){0}, 0));
    templates all = {0};
    SCB_TRY(read_templates(g, &all));
    FBX_EACH_CHILD (record, objects)
        SCB_TRY(read_object(g, &all, record));
    FBX_EACH_CHILD (record, links)
        SCB_TRY(read_link(g, record));
    return SCB_OK;
}

void fbx_free_graph(fbx_graph *g)
{
    fbx_free_document(&g->document);
    workspace_free(&g->space);
    scb_dict_free(&g->ids);
    free(g->properties.slots);
    free(g->channels.slots);
    free((void *)g->objects.items);
}
