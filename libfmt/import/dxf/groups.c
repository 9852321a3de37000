#include "import/dxf/groups.h"

#include "import/text/scan_numbers.h"

enum { MAX_CODE = 1071, WIDE_CODE_MARK = 255, TEXT = 0, CHUNK = -1 };

dxf_groups dxf_start_groups(import_context *context, const import_file *file)
{
    static const char sentinel[] = "AutoCAD Binary DXF\r\n\x1a"; /* With its closing zero. */
    dxf_groups groups = {.context = context, .file = file, .rest = scan_text(file)};
    if (file->size >= sizeof sentinel + 2 && memcmp(file->data, sentinel, sizeof sentinel) == 0) {
        groups.rest.at += sizeof sentinel;
        /* The first group is 0, "SECTION". Up to release 12, a code is one byte. */
        groups.code_bytes = groups.rest.at[1] == 0 ? 2 : 1;
    }
    return groups;
}

scb_status dxf_fail(const dxf_groups *groups, const char *at, const char *reason)
{
    if (groups->code_bytes)
        return import_fail(groups->context, groups->file, "byte %td: %s", at - groups->file->data,
                           reason);
    return import_fail_at(groups->context, groups->file, at, "%s", reason);
}

/* The size of a binary number, else TEXT or CHUNK. */
static int value_bytes(int code)
{
    static const struct {
        int first;
        int last;
        int bytes;
    } ranges[] = {{10, 59, 8},     {60, 79, 2},       {90, 99, 4},    {110, 149, 8},
                  {160, 169, 8},   {170, 179, 2},     {210, 239, 8},  {270, 289, 2},
                  {290, 299, 1},   {310, 319, CHUNK}, {370, 389, 2},  {400, 409, 2},
                  {420, 429, 4},   {440, 459, 4},     {460, 469, 8},  {1004, 1004, CHUNK},
                  {1010, 1059, 8}, {1060, 1070, 2},   {1071, 1071, 4}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return ranges[i].bytes;
    return TEXT;
}

static void next_binary_group(dxf_groups *groups)
{
    const char *at = groups->rest.at, *end = groups->rest.end;
    if (end - at < 3)
        return;
    bool is_marked = groups->code_bytes == 1 && (uint8_t)*at == WIDE_CODE_MARK;
    size_t code_bytes = is_marked ? 2 : groups->code_bytes;
    uint16_t code = 0;
    memcpy(&code, at + is_marked, code_bytes);
    at += is_marked + code_bytes;
    size_t room = (size_t)(end - at);
    int kind = value_bytes(code);
    size_t size = (size_t)kind;
    if (kind == TEXT)
        size = strnlen(at, room) + 1;
    else if (kind == CHUNK)
        size = room > 0 ? 1 + (size_t)(uint8_t)*at : 1;
    if (size > room)
        return;
    groups->code = code;
    groups->value = (text_span){at, at + size - (kind == TEXT)};
    groups->rest.at = at + size;
}

/* A value may be empty, so exactly one line end follows a code. */
static scb_status next_text_group(dxf_groups *groups)
{
    const char *end = groups->rest.end;
    const char *word = skip_space(groups->rest.at, end);
    const char *at = word;
    int code = 0;
    for (; at < end && *at >= '0' && *at <= '9' && code <= MAX_CODE; at++)
        code = 10 * code + (*at - '0');
    bool has_digits = at > word;
    at = skip_blanks(at, end);
    if (at == end)
        return SCB_OK;
    if (!has_digits || !is_line_end(*at))
        return scan_reject(groups->context, groups->file, (text_span){word, end}, "a group code");
    at += end - at >= 2 && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    at = skip_blanks(at, end);
    const char *stop = groups->rest.at = find_line_end(at, end);
    while (stop > at && is_space(stop[-1]))
        stop--;
    groups->code = code;
    groups->value = (text_span){at, stop};
    return SCB_OK;
}

scb_status dxf_next_group(dxf_groups *groups)
{
    groups->code = DXF_END_OF_FILE;
    if (groups->code_bytes == 0)
        return next_text_group(groups);
    next_binary_group(groups);
    return SCB_OK;
}

scb_status dxf_real(const dxf_groups *groups, double *out)
{
    text_span value = groups->value;
    if (groups->code_bytes) {
        memcpy(out, value.at, sizeof *out);
        return SCB_OK;
    }
    if (scan_coordinate(value.at, groups->rest.end, out, &(bool){false}) == value.end)
        return SCB_OK;
    return scan_reject(groups->context, groups->file, value, "a number");
}

scb_status dxf_integer(const dxf_groups *groups, int32_t *out)
{
    text_span value = groups->value;
    if (groups->code_bytes && scan_length(value) == sizeof(int16_t)) {
        int16_t narrow = 0;
        memcpy(&narrow, value.at, sizeof narrow);
        *out = narrow;
        return SCB_OK;
    }
    if (groups->code_bytes) {
        memcpy(out, value.at, sizeof *out);
        return SCB_OK;
    }
    /* Some writers give every number a point, and some give a colour's bits as unsigned. */
    double number = 0;
    SCB_TRY(dxf_real(groups, &number));
    if (!(number >= INT32_MIN && number <= UINT32_MAX) || number != (double)(int64_t)number)
        return scan_reject(groups->context, groups->file, value, "a whole number");
    *out = (int32_t)(int64_t)number;
    return SCB_OK;
}
