/* Extras come from a file that anyone may have written, so only JSON is let through. */
#include "export/glb/glb.h"

#include "base/text.h"
#include "io/json_check.h"

/* Returns the text to free(), from its first to its last character that counts; or NULL. */
static char *checked_extras(const export_job *job, export_text *json, uint32_t table, uint32_t row)
{
    const char *given = scb_get_extras(job->scene, table, row);
    if (!given)
        return NULL;
    given += strspn(given, " \t\r\n");
    size_t length = strlen(given);
    while (length > 0 && strchr(" \t\r\n", given[length - 1]))
        length--;
    char *text = scb_to_utf8(given, length);
    char *scratch = text ? strdup(text) : NULL;
    json->is_cut_short |= !scratch;
    bool is_json = scratch && json_is_valid(scratch);
    free(scratch);
    if (is_json)
        return text;
    export_warn(job, "left out: extras that are not JSON");
    free(text);
    return NULL;
}

void glb_put_extras(const glb_writer *glb, export_text *json, uint32_t table, uint32_t row,
                    export_text *own)
{
    char *text = checked_extras(glb->job, json, table, row);
    if (own && own->chars.count > 0) {
        if (text && text[0] != '{')
            export_warn(glb->job, "left out: extras that are no object, to make room for others");
        bool has_members = text && text[0] == '{' && strchr(text, ':');
        if (has_members)
            text[strlen(text) - 1] = ',';
        json_open(json, "extras", has_members ? text : "{");
        text_append(json, own->chars.items, own->chars.count);
        text_put(json, "}");
    } else if (text) {
        json_open(json, "extras", text);
    }
    free(text);
    if (own) {
        json->is_cut_short |= own->is_cut_short;
        free(own->chars.items);
    }
}
