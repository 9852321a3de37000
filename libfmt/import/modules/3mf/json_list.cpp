#include "import/modules/3mf/json_list.h"
#include "io/json_reader.h"

#include <string.h>

namespace
{

struct list_reader : json_depth_limit {
    const char *key;
    json_item_fn *take;
    void *user;
    bool is_inside = false;
    size_t place = 0;

    bool Key(const char *text, rapidjson::SizeType /*length*/, bool /*copy*/)
    {
        is_inside = strcmp(text, key) == 0;
        place = 0;
        return true;
    }
    bool String(const char *text, rapidjson::SizeType /*length*/, bool /*copy*/)
    {
        if (is_inside)
            take(user, place++, text);
        return true;
    }
};

} // namespace

bool json_read_list(char *text, const char *key, json_item_fn *take, void *user)
{
    list_reader events{{}, key, take, user};
    return json_parse(text, events);
}
