/* What assimp does not tell of a COLLADA file: which cameras are orthographic. */
#include "import/modules/assimp/describe.h"

#include <expat.h>

typedef struct survey {
    SCB_ARRAY(flat_lens) lenses;
    scb_dict lenses_by_id;
    SCB_ARRAY(char *) open_nodes; /* Two for each: its name and its id. */
    scb_dict mentions[2];         /* From a node's name, and from its id, to `cameras`. */
    SCB_ARRAY(char *) cameras;
    char *camera_id;
    bool is_in_lens;
    char text[64];
} survey;

static survey found;

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0 && attributes[1][0])
            return attributes[1];
    return fallback;
}

static void start_element(void *user, const char *element, const char **attributes)
{
    survey *s = user;
    s->text[0] = '\0';
    if (strcmp(element, "camera") == 0) {
        s->camera_id = helper_copy(attribute(attributes, "id", ""));
    } else if (strcmp(element, "orthographic") == 0 && s->camera_id) {
        s->is_in_lens = true;
        helper_check(scb_dict_set_name(&s->lenses_by_id, s->camera_id, (uint32_t)s->lenses.count) &&
                     SCB_PUSH(&s->lenses, (flat_lens){0}));
    } else if (strcmp(element, "node") == 0) {
        const char *id = attribute(attributes, "id", attribute(attributes, "sid", ""));
        helper_check(SCB_PUSH(&s->open_nodes, helper_copy(attribute(attributes, "name", ""))) &&
                     SCB_PUSH(&s->open_nodes, helper_copy(id)));
    } else if (strcmp(element, "instance_camera") == 0 && s->open_nodes.count > 0) {
        for (size_t i = 0; i < 2; i++)
            helper_check(scb_dict_set_name(&s->mentions[i],
                                           s->open_nodes.items[s->open_nodes.count - 2 + i],
                                           (uint32_t)s->cameras.count));
        helper_check(SCB_PUSH(&s->cameras, helper_copy(attribute(attributes, "url", "#") + 1)));
    }
}

static void add_text(void *user, const char *text, int length)
{
    survey *s = user;
    size_t room = sizeof s->text - 1 - strlen(s->text);
    if (s->is_in_lens)
        strncat(s->text, text, (size_t)length < room ? (size_t)length : room);
}

static void end_element(void *user, const char *element)
{
    survey *s = user;
    if (strcmp(element, "node") == 0) {
        free(s->open_nodes.items[--s->open_nodes.count]);
        free(s->open_nodes.items[--s->open_nodes.count]);
    }
    if (!s->is_in_lens)
        return;
    flat_lens *lens = &s->lenses.items[s->lenses.count - 1];
    float value = fabsf(strtof(s->text, NULL));
    if (strcmp(element, "xmag") == 0)
        lens->half_width = value;
    else if (strcmp(element, "ymag") == 0)
        lens->half_height = value;
    else if (strcmp(element, "aspect_ratio") == 0)
        lens->aspect_ratio = value;
    s->is_in_lens = strcmp(element, "orthographic") != 0;
}

void survey_collada(helper_part file)
{
    static const char wanted[] = "<orthographic";
    if (file.size_bytes > INT_MAX || !memmem(file.data, file.size_bytes, wanted, strlen(wanted)))
        return;
    XML_Parser parser = XML_ParserCreate(NULL);
    helper_check(parser);
    XML_SetUserData(parser, &found);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    if (!XML_Parse(parser, file.data, (int)file.size_bytes, true))
        helper_leave_out("orthographic projection", 1);
    XML_ParserFree(parser);
}

const flat_lens *find_flat_lens(const char *node, bool is_id)
{
    /* assimp makes up a name for a node that has none. */
    uint32_t mention =
        scb_dict_get_name(&found.mentions[is_id], strstr(node, "$ColladaAutoName$") ? "" : node);
    uint32_t lens = mention == SCB_NONE
                        ? SCB_NONE
                        : scb_dict_get_name(&found.lenses_by_id, found.cameras.items[mention]);
    return lens == SCB_NONE ? NULL : &found.lenses.items[lens];
}
