/* The type and range of every property that the reader uses, verified before any is read. A
 * property must have a rule here before a getter of json.c may read it.
 *
 * Meshes, nodes, materials and scenes are all read, so all are verified. Other elements are
 * verified only if something refers to them, since files often keep broken leftovers. */
#include "import/gltf/gltf.h"

#include <inttypes.h>

typedef enum rule_kind {
    STRING,
    FLAG,
    NUMBER,
    NUMBERS, /* An array of `limit` numbers. */
    INTEGER, /* From 0 to `limit`. */
    INDEX,   /* Into the top-level array `target`. */
    INDICES,
    ARRAY,  /* Of anything. */
    OBJECT, /* That obeys `rules`. */
    OBJECTS,
    EXTRAS /* Anything, but an object obeys `rules`. */
} rule_kind;

typedef struct rule {
    const char *key; /* "*" stands for any key, and NULL ends a list of rules. */
    rule_kind kind;
    gltf_array target;
    uint64_t limit;
    const struct rule *rules;
} rule;

/* clang-format off */
#define RULES(...) .rules = (const rule[]){__VA_ARGS__, {0}}
#define EXTENSIONS(...) {"extensions", OBJECT, RULES(__VA_ARGS__)}
#define REFERENCE(key, array) {key, INDEX, .target = (array)}
#define TYPED(key, type) {key, .kind = (type)}
#define UINT32(key) {key, INTEGER, .limit = UINT32_MAX}
#define BYTES(key) {key, INTEGER, .limit = (uint64_t)1 << 48}
#define NAME TYPED("name", STRING)
#define VIEW REFERENCE("bufferView", GLTF_VIEWS)
#define RANGE REFERENCE("buffer", GLTF_BUFFERS), BYTES("byteOffset"), BYTES("byteLength")

static const rule attributes[] = {REFERENCE("*", GLTF_ACCESSORS), {0}};

static const rule accessor[] = {
    VIEW, BYTES("byteOffset"), UINT32("componentType"), {"count", INTEGER, .limit = SCB_NONE - 1},
    TYPED("type", STRING), TYPED("normalized", FLAG),
    {"sparse", OBJECT, RULES(UINT32("count"),
        {"indices", OBJECT, RULES(VIEW, BYTES("byteOffset"), UINT32("componentType"))},
        {"values", OBJECT, RULES(VIEW, BYTES("byteOffset"))})},
    {0}};

static const rule buffer[] = {TYPED("uri", STRING), BYTES("byteLength"), {0}};
static const rule view[] = {RANGE, {"byteStride", INTEGER, .limit = 65536}, {0}};
static const rule meshopt[] = {
    RANGE, UINT32("count"), {"byteStride", INTEGER, .limit = 256}, TYPED("mode", STRING),
    TYPED("filter", STRING), {0}};
static const rule meshopt_view[] = {
    EXTENSIONS({"EXT_meshopt_compression", OBJECT, .rules = meshopt},
        {"KHR_meshopt_compression", OBJECT, .rules = meshopt}),
    {0}};

static const rule mesh[] = {
    NAME, TYPED("weights", ARRAY),
    {"primitives", OBJECTS, RULES(
        {"attributes", OBJECT, .rules = attributes}, {"targets", OBJECTS, .rules = attributes},
        REFERENCE("indices", GLTF_ACCESSORS), REFERENCE("material", GLTF_MATERIALS),
        {"mode", INTEGER, .limit = GLTF_TRIANGLE_FAN},
        EXTENSIONS({GLTF_VARIANTS, OBJECT, RULES({"mappings", OBJECTS, RULES(
            REFERENCE("material", GLTF_MATERIALS), TYPED("variants", ARRAY))})},
          {"KHR_draco_mesh_compression", OBJECT, RULES(VIEW,
            {"attributes", OBJECT, RULES({"*", INTEGER, .limit = UINT32_MAX - 1})})}))},
    {0}};

static const rule node[] = {
    NAME, REFERENCE("mesh", GLTF_MESHES), {"children", INDICES, .target = GLTF_NODES},
    {"matrix", NUMBERS, .limit = 16}, {"translation", NUMBERS, .limit = 3},
    {"rotation", NUMBERS, .limit = 4}, {"scale", NUMBERS, .limit = 3},
    REFERENCE("camera", GLTF_CAMERAS), REFERENCE("skin", GLTF_SKINS), TYPED("weights", ARRAY),
    {"extras", EXTRAS, RULES(UINT32(GLTF_EXTRA_MASK), UINT32(GLTF_EXTRA_USER_ID),
        TYPED(GLTF_EXTRA_MOVABLE, FLAG))},
    EXTENSIONS({"KHR_node_visibility", OBJECT, RULES(TYPED("visible", FLAG))},
        {"KHR_lights_punctual", OBJECT, RULES(UINT32("light"))},
        {"EXT_mesh_gpu_instancing", OBJECT, RULES({"attributes", OBJECT, .rules = attributes})}),
    {0}};

static const rule scene[] = {NAME, {"nodes", INDICES, .target = GLTF_NODES}, {0}};
static const rule skin[] = {
    {"joints", INDICES, .target = GLTF_NODES}, REFERENCE("inverseBindMatrices", GLTF_ACCESSORS),
    {0}};

static const rule animation[] = {
    NAME,
    {"channels", OBJECTS, RULES(UINT32("sampler"),
        {"target", OBJECT, RULES(REFERENCE("node", GLTF_NODES), TYPED("path", STRING))})},
    {"samplers", OBJECTS, RULES(REFERENCE("input", GLTF_ACCESSORS),
        REFERENCE("output", GLTF_ACCESSORS), TYPED("interpolation", STRING))},
    {0}};

static const rule lens[] = {
    TYPED("znear", NUMBER), TYPED("zfar", NUMBER), TYPED("xmag", NUMBER), TYPED("ymag", NUMBER),
    TYPED("yfov", NUMBER), TYPED("aspectRatio", NUMBER), {0}};
static const rule camera[] = {
    NAME, TYPED("type", STRING), {"perspective", OBJECT, .rules = lens},
    {"orthographic", OBJECT, .rules = lens},
    {"extras", EXTRAS, RULES(TYPED(GLTF_EXTRA_LENS_RADIUS, NUMBER),
        TYPED(GLTF_EXTRA_FOCUS_DISTANCE, NUMBER), {GLTF_EXTRA_SHIFT, NUMBERS, .limit = 2})},
    {0}};
static const rule light[] = {
    NAME, TYPED("type", STRING), TYPED("intensity", NUMBER), TYPED("range", NUMBER),
    {"color", NUMBERS, .limit = 3},
    {"spot", OBJECT, RULES(TYPED("innerConeAngle", NUMBER), TYPED("outerConeAngle", NUMBER))}, {0}};

static const rule image[] = {NAME, TYPED("uri", STRING), VIEW, {0}};
static const rule sampler[] = {UINT32("wrapS"), UINT32("wrapT"), UINT32("magFilter"), {0}};
static const rule other_image[] = {REFERENCE("source", GLTF_IMAGES), {0}};
static const rule texture[] = {
    REFERENCE("source", GLTF_IMAGES), REFERENCE("sampler", GLTF_SAMPLERS),
    EXTENSIONS({"EXT_texture_webp", OBJECT, .rules = other_image}, {"KHR_texture_basisu", OBJECT, .rules = other_image}, {"MSFT_texture_dds", OBJECT, .rules = other_image}), {0}};
static const rule texture_info[] = {
    REFERENCE("index", GLTF_TEXTURES), UINT32("texCoord"),
    EXTENSIONS({"KHR_texture_transform", OBJECT, RULES(UINT32("texCoord"),
        TYPED("rotation", NUMBER),
        {"offset", NUMBERS, .limit = 2}, {"scale", NUMBERS, .limit = 2})}),
    {0}};

/* With the fields of io/gltf_material.h. */
static const rule material[] = {
    NAME, TYPED("alphaMode", STRING), TYPED("alphaCutoff", NUMBER), TYPED("doubleSided", FLAG),
    {"extras", EXTRAS, RULES(TYPED(GLTF_EXTRA_DEFAULT, FLAG))},
    EXTENSIONS({"KHR_materials_pbrSpecularGlossiness", OBJECT, RULES(
        {"diffuseFactor", NUMBERS, .limit = 4}, {"specularFactor", NUMBERS, .limit = 3},
        TYPED("glossinessFactor", NUMBER), {"diffuseTexture", OBJECT, .rules = texture_info},
        {"specularGlossinessTexture", OBJECT, .rules = texture_info})}),
    {0}};

static const rule document[] = {
    REFERENCE("scene", GLTF_SCENES), {"scenes", OBJECTS, .rules = scene},
    {"nodes", OBJECTS, .rules = node}, {"meshes", OBJECTS, .rules = mesh},
    {"materials", OBJECTS, .rules = material}, {"bufferViews", OBJECTS, .rules = meshopt_view},
    TYPED("extensionsUsed", ARRAY), TYPED("extensionsRequired", ARRAY),
    EXTENSIONS({GLTF_VARIANTS, OBJECT, RULES({"variants", OBJECTS, RULES(NAME)})},
        {"KHR_lights_punctual", OBJECT, RULES({"lights", OBJECTS, .rules = light})},
        {"CESIUM_RTC", OBJECT, RULES({"center", NUMBERS, .limit = 3})}),
    {0}};
/* clang-format on */

/* Those that have rules are verified on first reference. No chain of such references is a cycle. */
static const struct {
    const char *name;
    const rule *rules;
} arrays[GLTF_ARRAY_COUNT] = {[GLTF_ACCESSORS] = {"accessors", accessor},
                              [GLTF_ANIMATIONS] = {"animations", animation},
                              [GLTF_BUFFERS] = {"buffers", buffer},
                              [GLTF_CAMERAS] = {"cameras", camera},
                              [GLTF_IMAGES] = {"images", image},
                              [GLTF_MATERIALS] = {"materials", NULL},
                              [GLTF_MESHES] = {"meshes", NULL},
                              [GLTF_NODES] = {"nodes", NULL},
                              [GLTF_SAMPLERS] = {"samplers", sampler},
                              [GLTF_SCENES] = {"scenes", NULL},
                              [GLTF_SKINS] = {"skins", skin},
                              [GLTF_TEXTURES] = {"textures", texture},
                              [GLTF_VIEWS] = {"bufferViews", view}};

static scb_status verify_members(gltf_reader *reader, gltf_item item, const rule *rules);

static scb_status verify_element(gltf_reader *reader, gltf_item owner, const char *key,
                                 uint32_t index, const rule *rules)
{
    gltf_item element = gltf_element(owner, key, index);
    if (!gltf_is(element.json, GLTF_JSON_OBJECT))
        return gltf_fail(reader, owner, "%s[%u] is not an object", key, index);
    return verify_members(reader, element, rules);
}

scb_status gltf_verify_element(gltf_reader *reader, gltf_array array, uint32_t index)
{
    if (!arrays[array].rules || reader->arrays[array].is_verified[index])
        return SCB_OK;
    SCB_TRY(verify_element(reader, reader->root, arrays[array].name, index, arrays[array].rules));
    reader->arrays[array].is_verified[index] = true;
    return SCB_OK;
}

static bool is_whole(const gltf_json *value, uint64_t max)
{
    return value->type == GLTF_JSON_NUMBER && value->number >= 0 && value->number <= (double)max &&
           value->number == (double)(uint64_t)value->number;
}

static scb_status follow_index(gltf_reader *reader, gltf_item item, const char *key,
                               const gltf_json *value, gltf_array target)
{
    gltf_top_array *array = &reader->arrays[target];
    /* This one is never followed. */
    if (target == GLTF_SCENES && array->count == 0)
        return SCB_OK;
    if (value->type != GLTF_JSON_NUMBER)
        return gltf_fail(reader, item, "\"%s\" is not an index", key);
    if (array->count == 0 || !is_whole(value, array->count - 1))
        return gltf_fail(reader, item, "\"%s\" refers to %s[%.17g], but the file has %u", key,
                         array->name, value->number, array->count);
    return gltf_verify_element(reader, target, (uint32_t)value->number);
}

/* --no-textures also serves to read a file whose textures are broken. */
static scb_status verify_index(gltf_reader *reader, gltf_item item, const char *key,
                               const gltf_json *value, gltf_array target)
{
    scb_status status = follow_index(reader, item, key, value, target);
    if (status != SCB_ERR_INVALID || target != GLTF_TEXTURES ||
        !reader->context->options.no_textures)
        return status;
    reader->has_bad_textures = true;
    return SCB_OK;
}

static scb_status require(gltf_reader *reader, gltf_item item, const gltf_json *value, bool holds,
                          const char *expected)
{
    return holds ? SCB_OK : gltf_fail(reader, item, "\"%s\" is not %s", value->key, expected);
}

static scb_status verify_array(gltf_reader *reader, gltf_item item, const gltf_json *value,
                               const rule *wanted)
{
    SCB_TRY(require(reader, item, value, value->type == GLTF_JSON_ARRAY, "an array"));
    bool fits = wanted->kind != NUMBERS || value->count == wanted->limit;
    for (uint32_t i = 0; fits && i < value->count; i++) {
        if (wanted->kind == NUMBERS)
            fits = value->items[i].type == GLTF_JSON_NUMBER;
        else if (wanted->kind == INDICES)
            SCB_TRY(verify_index(reader, item, value->key, &value->items[i], wanted->target));
        else if (wanted->kind == OBJECTS)
            SCB_TRY(verify_element(reader, item, value->key, i, wanted->rules));
    }
    if (!fits)
        return gltf_fail(reader, item, "\"%s\" is not an array of %" PRIu64 " numbers", value->key,
                         wanted->limit);
    return SCB_OK;
}

/* `value` is a member of `item`, or NULL. */
static scb_status verify_value(gltf_reader *reader, gltf_item item, const gltf_json *value,
                               const rule *wanted)
{
    if (!value)
        return SCB_OK;
    gltf_json_type type = value->type;
    switch (wanted->kind) {
    case STRING:
        return require(reader, item, value, type == GLTF_JSON_STRING, "a string");
    case FLAG:
        return require(reader, item, value, type == GLTF_JSON_BOOLEAN || type == GLTF_JSON_NUMBER,
                       "true or false");
    case NUMBER:
        return require(reader, item, value, type == GLTF_JSON_NUMBER, "a number");
    case INTEGER:
        if (is_whole(value, wanted->limit))
            return SCB_OK;
        return gltf_fail(reader, item, "\"%s\" is not a whole number from 0 to %" PRIu64,
                         value->key, wanted->limit);
    case INDEX:
        return verify_index(reader, item, value->key, value, wanted->target);
    case OBJECT:
    case EXTRAS:
        /* Some languages write an empty object as []. */
        if (wanted->kind == OBJECT && (type != GLTF_JSON_ARRAY || value->count > 0))
            SCB_TRY(require(reader, item, value, type == GLTF_JSON_OBJECT, "an object"));
        item.json = value;
        return verify_members(reader, item, wanted->rules);
    default:
        return verify_array(reader, item, value, wanted);
    }
}

static scb_status verify_members(gltf_reader *reader, gltf_item item, const rule *rules)
{
    for (const rule *wanted = rules; wanted && wanted->key; wanted++) {
        if (wanted->key[0] != '*') {
            SCB_TRY(verify_value(reader, item, gltf_get(item, wanted->key), wanted));
            continue;
        }
        uint32_t position = 0;
        for (const char *key; (key = gltf_next_key(item, &position));)
            SCB_TRY(verify_value(reader, item, gltf_get(item, key), wanted));
    }
    return SCB_OK;
}

static scb_status verify_material_field(gltf_reader *reader, gltf_item item,
                                        const gltf_material_field *field)
{
    gltf_item holder = gltf_field_holder(item, field);
    if (!holder.json)
        return SCB_OK;
    if (field->object[0])
        SCB_TRY(verify_value(reader, item, holder.json, &(rule){.kind = OBJECT}));
    rule wanted = {.kind = field->count > 1 ? NUMBERS : NUMBER, .limit = field->count};
    if (field->is_map)
        wanted = (rule){.kind = OBJECT, .rules = texture_info};
    SCB_TRY(verify_value(reader, item, gltf_get(holder, field->key), &wanted));
    return verify_members(reader, gltf_child(holder, field->key),
                          (rule[]){TYPED(field->factor_key, NUMBER), {0}});
}

scb_status gltf_verify(gltf_reader *reader)
{
    for (int i = 0; i < GLTF_ARRAY_COUNT; i++) {
        const gltf_json *value = gltf_get(reader->root, arrays[i].name);
        SCB_TRY(verify_value(reader, reader->root, value, &(rule){.kind = ARRAY}));
        gltf_top_array *array = &reader->arrays[i];
        *array = (gltf_top_array){.name = arrays[i].name,
                                  .items = value ? value->items : NULL,
                                  .count = value ? value->count : 0};
        array->is_verified = gltf_keep_zeroed(reader, array->count, sizeof(bool));
        if (!array->is_verified)
            return scb_fail_memory(reader->err);
    }
    SCB_TRY(verify_members(reader, reader->root, document));
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MATERIALS); i++)
        for (size_t k = 0; k < GLTF_MATERIAL_FIELD_COUNT; k++)
            SCB_TRY(verify_material_field(reader, gltf_at(reader, GLTF_MATERIALS, i),
                                          &gltf_material_fields[k]));
    return SCB_OK;
}
