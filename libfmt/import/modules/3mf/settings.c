/* What PrusaSlicer, Bambu Studio and OrcaSlicer keep beside the model: the volumes of each object,
 * and the colours of the filaments. */
#include "import/modules/3mf/json_list.h"
#include "import/modules/3mf/package.h"
#include "import/text/scan.h"

/* Of <config>, <object>, its volumes and their settings. */
enum { OBJECT_DEPTH = 2, VOLUME_DEPTH = 3 };

#define GREY 0x808080ffU

const settings *find_settings(const package *p, uint32_t object)
{
    uint32_t row = scb_dict_get(&p->settings_of_object, &object, sizeof object);
    return row == SCB_NONE ? NULL : &p->settings.items[row];
}

/* As in the slicers, an unknown type is printed. */
static role role_of(const char *type)
{
    text_span word = {type, type + strlen(type)};
    if (scan_is_one_of(word, "NegativeVolume negative_part"))
        return NEGATIVE;
    return scan_is_one_of(word, "1 ParameterModifier SupportEnforcer SupportBlocker "
                                "modifier_part support_enforcer support_blocker")
               ? MODIFIER
               : PRINTED;
}

static void read_setting(settings *out, const char *key, const char *value)
{
    if (strcmp(key, "name") == 0 && value[0])
        out->name = helper_copy(value);
    else if (strcmp(key, "extruder") == 0)
        out->filament = (uint16_t)strtoul(value, NULL, 10);
    else if (strcmp(key, "volume_type") == 0 ||
             (strcmp(key, "modifier") == 0 && out->role == PRINTED))
        out->role = role_of(value);
}

static void start_settings(void *user, const char *element, const char **attributes)
{
    package *p = user;
    p->depth++;
    if (p->depth == OBJECT_DEPTH && strcmp(element, "object") == 0) {
        uint32_t id = index_of(p, attributes, "id");
        p->open_settings = (uint32_t)p->settings.count;
        helper_check(scb_dict_set(&p->settings_of_object, &id, sizeof id, p->open_settings) &&
                     SCB_PUSH(&p->settings, (settings){.object = SCB_NONE}));
    } else if (p->depth <= OBJECT_DEPTH || p->open_settings == SCB_NONE) {
        p->open_settings = SCB_NONE;
    } else if (strcmp(element, "metadata") == 0) {
        read_setting(
            &p->settings.items[p->depth == VOLUME_DEPTH ? p->open_settings : p->settings.count - 1],
            text_of(attributes, "key"), text_of(attributes, "value"));
    } else if (p->depth == VOLUME_DEPTH &&
               (strcmp(element, "volume") == 0 || strcmp(element, "part") == 0)) {
        settings volume = {.role = role_of(text_of(attributes, "subtype")),
                           .object = index_of(p, attributes, "id"),
                           .first_triangle = index_of(p, attributes, "firstid"),
                           .last_triangle = index_of(p, attributes, "lastid")};
        helper_check(SCB_PUSH(&p->settings, volume));
        p->settings.items[p->open_settings].volume_count++;
    }
}

static void end_settings(void *user, const char *element)
{
    (void)element;
    ((package *)user)->depth--;
}

/* Text that is no colour leaves the filament as it was. */
static void set_colour(void *user, size_t filament, const char *text)
{
    package *p = user;
    uint32_t rgba = 0;
    if (!parse_colour(text, &rgba))
        return;
    while (p->filaments.count <= filament)
        helper_check(SCB_PUSH(&p->filaments, GREY));
    p->filaments.items[filament] = rgba;
}

/* A line such as `; filament_colour = #FF8000;#DB5182`. Items may be in quotes. */
static void read_colour_line(package *p, const char *config, const char *start)
{
    const char *at = strstr(config, start);
    if (!at)
        return;
    at += strlen(start);
    for (size_t filament = 0; at; filament++) {
        set_colour(p, filament, at + strspn(at, " \""));
        at += strcspn(at, ";\n");
        at = *at == ';' ? at + 1 : NULL;
    }
}

static void read_prusa_colours(package *p)
{
    helper_part config = read_whole_part(p, "Metadata/Slic3r_PE.config");
    if (config.size_bytes > 0) {
        read_colour_line(p, config.data, "; filament_colour =");
        read_colour_line(p, config.data, "; extruder_colour =");
    }
    free((void *)config.data);
}

static void read_bambu_colours(package *p)
{
    helper_part config = read_whole_part(p, "Metadata/project_settings.config");
    if (config.size_bytes > 0 &&
        !json_read_list((char *)config.data, "filament_colour", set_colour, p))
        helper_leave_out("damaged filament list", 1);
    free((void *)config.data);
}

void read_slicer_settings(package *p)
{
    p->open_settings = SCB_NONE;
    if (!parse_xml(p, "Metadata/model_settings.config", start_settings, end_settings))
        parse_xml(p, "Metadata/Slic3r_PE_model.config", start_settings, end_settings);
    read_bambu_colours(p);
    if (p->filaments.count == 0)
        read_prusa_colours(p);
}
