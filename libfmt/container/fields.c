/* The one description of each field (spec/). In a table that is not bulk, opening checks each
 * `rule`; all other rules have code in verify/structure. A named value is {name, value, minor
 * version}. */
#include "container/fields.h"

#define NAME SCB_MEMBER(name), SCB_IS_NAME

#define RECORD scb_scene_record
static const scb_field_info scenes[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(list), SCB_IS_ROW(LISTS), .rule = "SCN-1"},
    {SCB_MEMBER(first_camera), SCB_IS_RANGE(CAMERAS, camera_count), .rule = "SCN-2"},
    {SCB_MEMBER(camera_count)},
    {SCB_MEMBER(first_light), SCB_IS_RANGE(LIGHTS, light_count), .rule = "SCN-2"},
    {SCB_MEMBER(light_count)},
    {SCB_MEMBER(first_emitter), SCB_IS_RANGE(EMITTERS, emitter_count), .rule = "SCN-2"},
    {SCB_MEMBER(emitter_count)},
    {SCB_MEMBER(triangle_count)},
    {SCB_MEMBER(bounds_min)},
    {SCB_MEMBER(bounds_max)},
    {0}};
#undef RECORD

#define RECORD scb_units
static const scb_field_info units[] = {
    {SCB_MEMBER(metres_per_unit)},
    {SCB_MEMBER(up_axis),
     SCB_IS_ENUM({"unstated", SCB_AXIS_UNSTATED, 0}, {"+x", SCB_AXIS_X, 0}, {"+y", SCB_AXIS_Y, 0},
                 {"+z", SCB_AXIS_Z, 0}, {"-x", SCB_AXIS_MINUS_X, 0}, {"-y", SCB_AXIS_MINUS_Y, 0},
                 {"-z", SCB_AXIS_MINUS_Z, 0})},
    {SCB_MEMBER(reserved)},
    {0}};
#undef RECORD

#define RECORD scb_list
static const scb_field_info lists[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(first_instance), SCB_IS_RANGE(INSTANCES, instance_count)},
    {SCB_MEMBER(instance_count)},
    {SCB_MEMBER(placement_count)},
    {SCB_MEMBER(origin)},
    {0}};
#undef RECORD

#define RECORD scb_instance
static const scb_field_info instances[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(target), .role = SCB_FIELD_TARGET, SCB_OR_NONE},
    {SCB_MEMBER(flags), .rule = "INS-2",
     SCB_IS_FLAGS({"of_list", SCB_INSTANCE_OF_LIST, 0}, {"movable", SCB_INSTANCE_MOVABLE, 0})},
    {SCB_MEMBER(mask)},
    {SCB_MEMBER(user_id), SCB_OR_NONE},
    {SCB_MEMBER(material), SCB_IS_ROW(MATERIALS), SCB_OR_NONE, .rule = "INS-4"},
    {SCB_MEMBER(first_placement)},
    {SCB_MEMBER(reserved)},
    {0}};
#undef RECORD

#define RECORD scb_mesh
#define ATTRIBUTE(id, count) SCB_IS_RANGE(id, count), SCB_OR_NONE, .rule = "MSH-2"
static const scb_field_info meshes[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(first_vertex), SCB_IS_RANGE(POSITIONS, vertex_count), .rule = "MSH-1"},
    {SCB_MEMBER(vertex_count)},
    {SCB_MEMBER(first_triangle), SCB_IS_RANGE(TRIANGLES, triangle_count),
     .flags = SCB_FIELD_RADII_IF_ROUND, .rule = "MSH-1"},
    {SCB_MEMBER(triangle_count)},
    {SCB_MEMBER(first_group), SCB_IS_RANGE(GROUPS, group_count), .flags = SCB_FIELD_UNUSED_IF_EMPTY,
     .rule = "MSH-1"},
    {SCB_MEMBER(group_count)},
    {SCB_MEMBER(first_face), ATTRIBUTE(FACES, triangle_count)},
    {SCB_MEMBER(first_normal), ATTRIBUTE(NORMALS, vertex_count)},
    {SCB_MEMBER(first_tangent), ATTRIBUTE(TANGENTS, vertex_count)},
    {SCB_MEMBER(first_uv), ATTRIBUTE(UVS, vertex_count)},
    {SCB_MEMBER(first_colour), ATTRIBUTE(COLOURS, vertex_count)},
    {SCB_MEMBER(flags),
     SCB_IS_FLAGS({"deformable", SCB_MESH_DEFORMABLE, 1}, {"spheres", SCB_MESH_SPHERES, 1},
                  {"segments", SCB_MESH_SEGMENTS, 1})},
    {SCB_MEMBER(origin)},
    {0}};
#undef RECORD

#define RECORD scb_group
static const scb_field_info groups[] = {
    {SCB_MEMBER(first_triangle)},
    {SCB_MEMBER(material), SCB_IS_ROW(MATERIALS), SCB_OR_NONE, .rule = "GRP-2"},
    {0}};
#undef RECORD

#define RECORD scb_material
static const scb_field_info materials[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(flags),
     SCB_IS_FLAGS({"double_sided", SCB_MATERIAL_DOUBLE_SIDED, 0}, {"solid", SCB_MATERIAL_SOLID, 0},
                  {"unlit", SCB_MATERIAL_UNLIT, 1})},
    {SCB_MEMBER(alpha_mode), .rule = "MAT-1",
     SCB_IS_ENUM({"opaque", SCB_ALPHA_OPAQUE, 0}, {"mask", SCB_ALPHA_MASK, 0},
                 {"blend", SCB_ALPHA_BLEND, 0})},
    {SCB_MEMBER(alpha_cutoff)},
    {SCB_MEMBER(base_colour)},
    {SCB_MEMBER(emission)},
    {SCB_MEMBER(emission_strength)},
    {SCB_MEMBER(metallic)},
    {SCB_MEMBER(roughness)},
    {SCB_MEMBER(transmission)},
    {SCB_MEMBER(ior)},
    {SCB_MEMBER(normal_scale)},
    {SCB_MEMBER(occlusion_strength)},
    {SCB_MEMBER(textures), SCB_IS_ROW(TEXTURES), SCB_OR_NONE, .rule = "MAT-2"},
    {0}};
#undef RECORD

#define RECORD scb_material_parameter
#define PARAMETER(id, name, ...) {#name, SCB_PARAMETER_##id, 1},
static const scb_field_info material_parameters[] = {
    {SCB_MEMBER(material), SCB_IS_ROW(MATERIALS), .rule = "PAR-1"},
    {SCB_MEMBER(parameter), SCB_IS_ENUM(SCB_EACH_PARAMETER(PARAMETER))},
    {SCB_MEMBER(texture), SCB_IS_ROW(TEXTURES), SCB_OR_NONE, .rule = "PAR-2"},
    {SCB_MEMBER(value)},
    {0}};
#undef RECORD

#define RECORD scb_variant
static const scb_field_info variants[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(first_replacement), SCB_IS_RANGE(REPLACEMENTS, replacement_count), .rule = "VAR-1"},
    {SCB_MEMBER(replacement_count)},
    {0}};
#undef RECORD

#define RECORD scb_replacement
static const scb_field_info replacements[] = {
    {SCB_MEMBER(material), SCB_IS_ROW(MATERIALS), .rule = "VAR-2"},
    {SCB_MEMBER(replacement), SCB_IS_ROW(MATERIALS), .rule = "VAR-2"},
    {0}};
#undef RECORD

#define RECORD scb_extra
static const scb_field_info extras[] = {
    {SCB_MEMBER(table)}, {SCB_MEMBER(row)}, {SCB_MEMBER(json), SCB_IS_NAME, .rule = "EXT-1"}, {0}};
#undef RECORD

#define RECORD scb_texture
static const scb_field_info textures[] = {
    {SCB_MEMBER(image), SCB_IS_ROW(IMAGES), .rule = "TEX-1"},
    {SCB_MEMBER(uv_set), .rule = "TEX-2", SCB_IS_ENUM({"uv0", 0, 0}, {"uv1", 1, 0})},
    {SCB_MEMBER(wrap), .rule = "TEX-2",
     SCB_IS_ENUM({"repeat", SCB_WRAP_REPEAT, 0}, {"clamp", SCB_WRAP_CLAMP, 0},
                 {"mirror", SCB_WRAP_MIRROR, 0})},
    {SCB_MEMBER(filter), .rule = "TEX-2",
     SCB_IS_ENUM({"linear", SCB_FILTER_LINEAR, 0}, {"nearest", SCB_FILTER_NEAREST, 0})},
    {SCB_MEMBER(reserved)},
    {SCB_MEMBER(transform)},
    {0}};
#undef RECORD

#define RECORD scb_image
static const scb_field_info images[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(format), .rule = "IMG-1",
     SCB_IS_ENUM({"rgba8_srgb", SCB_TEXELS_RGBA8_SRGB, 0},
                 {"rgba8_linear", SCB_TEXELS_RGBA8_LINEAR, 0}, {"rgba32f", SCB_TEXELS_RGBA32F, 0},
                 {"grey8_srgb", SCB_TEXELS_GREY8_SRGB, 1},
                 {"grey8_linear", SCB_TEXELS_GREY8_LINEAR, 1},
                 {"grey_alpha8_srgb", SCB_TEXELS_GREY_ALPHA8_SRGB, 1},
                 {"grey_alpha8_linear", SCB_TEXELS_GREY_ALPHA8_LINEAR, 1},
                 {"gb8_linear", SCB_TEXELS_GB8_LINEAR, 1}, {"rgb8_srgb", SCB_TEXELS_RGB8_SRGB, 1},
                 {"rgb8_linear", SCB_TEXELS_RGB8_LINEAR, 1}, {"grey16f", SCB_TEXELS_GREY16F, 1},
                 {"rgb16f", SCB_TEXELS_RGB16F, 1}, {"rgba16f", SCB_TEXELS_RGBA16F, 1},
                 {"grey32f", SCB_TEXELS_GREY32F, 1}, {"rgb32f", SCB_TEXELS_RGB32F, 1},
                 {"bc1_srgb", SCB_TEXELS_BC1_SRGB, 1}, {"bc1_linear", SCB_TEXELS_BC1_LINEAR, 1},
                 {"bc2_srgb", SCB_TEXELS_BC2_SRGB, 1}, {"bc2_linear", SCB_TEXELS_BC2_LINEAR, 1},
                 {"bc3_srgb", SCB_TEXELS_BC3_SRGB, 1}, {"bc3_linear", SCB_TEXELS_BC3_LINEAR, 1},
                 {"bc4_srgb", SCB_TEXELS_BC4_SRGB, 1}, {"bc4_linear", SCB_TEXELS_BC4_LINEAR, 1},
                 {"bc5_gb", SCB_TEXELS_BC5_GB, 1}, {"bc5_normal", SCB_TEXELS_BC5_NORMAL, 1},
                 {"bc6h", SCB_TEXELS_BC6H, 1}, {"bc7_srgb", SCB_TEXELS_BC7_SRGB, 1},
                 {"bc7_linear", SCB_TEXELS_BC7_LINEAR, 1},
                 {"bc7_simple_rgb_srgb", SCB_TEXELS_BC7_SIMPLE_RGB_SRGB, 1},
                 {"bc7_simple_rgb_linear", SCB_TEXELS_BC7_SIMPLE_RGB_LINEAR, 1},
                 {"bc7_simple_srgb", SCB_TEXELS_BC7_SIMPLE_SRGB, 1},
                 {"bc7_simple_linear", SCB_TEXELS_BC7_SIMPLE_LINEAR, 1})},
    {SCB_MEMBER(width)},
    {SCB_MEMBER(height)},
    {SCB_MEMBER(level_count)},
    {SCB_MEMBER(reserved)},
    {SCB_MEMBER(first_word), SCB_IS_START(TEXELS)},
    {0}};
#undef RECORD

#define RECORD scb_camera
static const scb_field_info cameras[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(kind), .rule = "CAM-1",
     SCB_IS_ENUM({"perspective", SCB_CAMERA_PERSPECTIVE, 0},
                 {"orthographic", SCB_CAMERA_ORTHOGRAPHIC, 0})},
    {SCB_MEMBER(height)},
    {SCB_MEMBER(aspect_ratio)},
    {SCB_MEMBER(near_distance)},
    {SCB_MEMBER(far_distance)},
    {SCB_MEMBER(to_scene)},
    {0}};
#undef RECORD

#define RECORD scb_lens
static const scb_field_info lenses[] = {{SCB_MEMBER(camera), SCB_IS_ROW(CAMERAS), .rule = "CAM-2"},
                                        {SCB_MEMBER(lens_radius)},
                                        {SCB_MEMBER(focus_distance)},
                                        {SCB_MEMBER(shift)},
                                        {0}};
#undef RECORD

#define RECORD scb_light
static const scb_field_info lights[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(kind), .rule = "LIT-1",
     SCB_IS_ENUM({"point", SCB_LIGHT_POINT, 0}, {"spot", SCB_LIGHT_SPOT, 0},
                 {"directional", SCB_LIGHT_DIRECTIONAL, 0},
                 {"environment", SCB_LIGHT_ENVIRONMENT, 0})},
    {SCB_MEMBER(colour)},
    {SCB_MEMBER(intensity)},
    {SCB_MEMBER(range)},
    {SCB_MEMBER(inner_cone_radians)},
    {SCB_MEMBER(outer_cone_radians)},
    {SCB_MEMBER(image), SCB_IS_ROW(IMAGES), SCB_OR_NONE, .rule = "LIT-2"},
    {SCB_MEMBER(to_scene)},
    {0}};
#undef RECORD

#define RECORD scb_emitter
static const scb_field_info emitters[] = {{SCB_MEMBER(placement)},   {SCB_MEMBER(triangle)},
                                          {SCB_MEMBER(probability)}, {SCB_MEMBER(threshold)},
                                          {SCB_MEMBER(alias)},       {0}};
#undef RECORD

#define RECORD scb_user_table
static const scb_field_info user_tables[] = {
    {NAME, .rule = "USR-1"},
    {SCB_MEMBER(kind), .rule = "USR-1",
     SCB_IS_ENUM(
         {"free", SCB_ROWS_FREE, 0}, {"ragged", SCB_ROWS_RAGGED, 0}, {"single", SCB_ROWS_SINGLE, 0},
         {"per-mesh", SCB_ROWS_PER_MESH, 0}, {"per-instance", SCB_ROWS_PER_INSTANCE, 0},
         {"per-material", SCB_ROWS_PER_MATERIAL, 0}, {"per-triangle", SCB_ROWS_PER_TRIANGLE, 0},
         {"per-vertex", SCB_ROWS_PER_VERTEX, 0})},
    {SCB_MEMBER(first_field), SCB_IS_RANGE(USER_FIELDS, field_count), .rule = "USR-2"},
    {SCB_MEMBER(field_count)},
    {SCB_MEMBER(row_bytes)},
    {SCB_MEMBER(run_count)},
    {SCB_MEMBER(row_count)},
    {SCB_MEMBER(rows_at), SCB_IS_START(USER_DATA)},
    {SCB_MEMBER(runs_at), SCB_IS_START(USER_DATA)},
    {0}};
#undef RECORD

#define RECORD scb_user_field
static const scb_field_info user_fields[] = {
    {NAME, .rule = "USR-3"},
    {SCB_MEMBER(type), .rule = "USR-3",
     SCB_IS_ENUM(
         {"record", SCB_TYPE_RECORD, 0}, {"int8", SCB_TYPE_I8, 0}, {"uint8", SCB_TYPE_U8, 0},
         {"int16", SCB_TYPE_I16, 0}, {"uint16", SCB_TYPE_U16, 0}, {"int32", SCB_TYPE_I32, 0},
         {"uint32", SCB_TYPE_U32, 0}, {"int64", SCB_TYPE_I64, 0}, {"uint64", SCB_TYPE_U64, 0},
         {"float16", SCB_TYPE_F16, 0}, {"float32", SCB_TYPE_F32, 0}, {"float64", SCB_TYPE_F64, 0},
         {"bool", SCB_TYPE_BOOL, 0}, {"char", SCB_TYPE_CHAR, 0})},
    {SCB_MEMBER(lanes)},
    {SCB_MEMBER(offset)},
    {SCB_MEMBER(element_bytes)},
    {SCB_MEMBER(nested_count)},
    {SCB_MEMBER(shape)},
    {0}};
#undef RECORD

#define RECORD scb_clip
static const scb_field_info clips[] = {
    {NAME, .rule = "STR-2"},
    {SCB_MEMBER(first_channel), SCB_IS_RANGE(CHANNELS, channel_count), .rule = "CLP-1"},
    {SCB_MEMBER(channel_count)},
    {SCB_MEMBER(reserved)},
    {SCB_MEMBER(start)},
    {SCB_MEMBER(end)},
    {0}};
#undef RECORD

#define RECORD scb_channel
static const scb_field_info channels[] = {
    {SCB_MEMBER(node), SCB_IS_ROW(RIG_NODES), SCB_OR_NONE, .rule = "CHN-1"},
    {SCB_MEMBER(deformer), SCB_IS_ROW(DEFORMERS), SCB_OR_NONE, .rule = "CHN-1"},
    {SCB_MEMBER(property), .rule = "CHN-2",
     SCB_IS_ENUM({"translation", SCB_CHANNEL_TRANSLATION, 0}, {"rotation", SCB_CHANNEL_ROTATION, 0},
                 {"scale", SCB_CHANNEL_SCALE, 0}, {"weights", SCB_CHANNEL_WEIGHTS, 0})},
    {SCB_MEMBER(interpolation), .rule = "CHN-2",
     SCB_IS_ENUM({"linear", SCB_KEYS_LINEAR, 0}, {"step", SCB_KEYS_STEP, 0},
                 {"cubic", SCB_KEYS_CUBIC, 0})},
    {SCB_MEMBER(first_time), SCB_IS_RANGE(KEYS, key_count), .rule = "CHN-3"},
    {SCB_MEMBER(key_count)},
    {SCB_MEMBER(first_value), SCB_IS_RANGE(KEYS, value_count), .rule = "CHN-3"},
    {SCB_MEMBER(value_count)},
    {0}};
#undef RECORD

#define RECORD scb_rig_node
static const scb_field_info rig_nodes[] = {
    {SCB_MEMBER(instance), SCB_IS_ROW(INSTANCES), .rule = "RIG-1"},
    {SCB_MEMBER(parent), SCB_IS_ROW(RIG_NODES), SCB_OR_NONE, .rule = "RIG-2"},
    {SCB_MEMBER(translation)},
    {SCB_MEMBER(rotation)},
    {SCB_MEMBER(scale)},
    {0}};
#undef RECORD

#define RECORD scb_deformer
static const scb_field_info deformers[] = {
    {SCB_MEMBER(mesh), SCB_IS_ROW(MESHES), .rule = "DEF-1"},
    {SCB_MEMBER(node), SCB_IS_ROW(RIG_NODES), SCB_OR_NONE, .rule = "DEF-1"},
    {SCB_MEMBER(flags), .rule = "DEF-2",
     SCB_IS_FLAGS({"normals", SCB_SHAPE_NORMALS, 0}, {"tangents", SCB_SHAPE_TANGENTS, 0})},
    {SCB_MEMBER(first_joint), SCB_IS_RANGE(JOINTS, joint_count)},
    {SCB_MEMBER(joint_count)},
    {SCB_MEMBER(first_target), SCB_IS_RANGE(MORPH_TARGETS, target_count)},
    {SCB_MEMBER(target_count)},
    {SCB_MEMBER(first_influence), SCB_IS_START(INFLUENCES)},
    {SCB_MEMBER(influences_per_vertex)},
    {SCB_MEMBER(first_shape_row), SCB_IS_START(SHAPES)},
    {SCB_MEMBER(origin)},
    {0}};
#undef RECORD

#define RECORD scb_joint
static const scb_field_info joints[] = {{SCB_MEMBER(node), SCB_IS_ROW(RIG_NODES), .rule = "DEF-5"},
                                        {SCB_MEMBER(reserved)},
                                        {SCB_MEMBER(inverse_bind)},
                                        {0}};
#undef RECORD

#define RECORD scb_morph_target
static const scb_field_info morph_targets[] = {{NAME, .rule = "STR-2"}, {SCB_MEMBER(weight)}, {0}};
#undef RECORD

#define RECORD scb_influence
static const scb_field_info influences[] = {{SCB_MEMBER(joint)}, {SCB_MEMBER(weight)}, {0}};
#undef RECORD

#define RECORD scb_attachment
static const scb_field_info attachments[] = {
    {SCB_MEMBER(camera), SCB_IS_ROW(CAMERAS), SCB_OR_NONE, .rule = "ATT-1"},
    {SCB_MEMBER(light), SCB_IS_ROW(LIGHTS), SCB_OR_NONE, .rule = "ATT-1"},
    {SCB_MEMBER(node), SCB_IS_ROW(RIG_NODES), .rule = "ATT-1"},
    {SCB_MEMBER(reserved)},
    {SCB_MEMBER(to_node)},
    {0}};
#undef RECORD

/* A row of plain values is one field with no name. */
#define PLAIN(table)                                                                               \
    static const scb_field_info table[] = {                                                        \
        {.name = "", SCB_SHAPE_OF(*((scb_tables *)0)->table.items)}, {0}}
PLAIN(transforms);
PLAIN(strings);
PLAIN(positions);
PLAIN(triangles);
PLAIN(faces);
PLAIN(normals);
PLAIN(tangents);
PLAIN(uvs);
PLAIN(colours);
PLAIN(texels);
PLAIN(user_data);
PLAIN(bvh_transforms);
PLAIN(bvh_positions);
PLAIN(position_residuals);
PLAIN(transform_residuals);
PLAIN(bvh_position_residuals);
PLAIN(bvh_transform_residuals);
PLAIN(keys);
PLAIN(shapes);
PLAIN(radii);

const scb_field_info *scb_fields_of(uint32_t table)
{
#define FIELDS(id, name, ...) [SCB_TABLE_##id] = (name),
    static const scb_field_info *const fields[SCB_TABLE_COUNT] = {
        SCB_EACH_TABLE(FIELDS, SCB_SKIP_TABLE)};
    return table < SCB_TABLE_COUNT ? fields[table] : NULL;
}

const char *scb_value_name(uint32_t table, size_t offset, uint32_t value)
{
    const scb_field_info *field = scb_fields_of(table);
    while (field->offset != offset)
        field++;
    for (uint32_t i = 0; i < field->value_count; i++)
        if (field->values[i].value == value)
            return field->values[i].name;
    return NULL;
}
