#include "io/json_check.h"
#include "io/json_reader.h"

bool json_is_valid(char *text)
{
    json_depth_limit events;
    return json_parse(text, events);
}
