#include "io/json_check.h"
#include "io/json_reader.h"

namespace
{

/* The reader recurses, and a caller's thread may have a small stack. */
struct depth_limit : rapidjson::BaseReaderHandler<> {
    int levels_left = 500;

    bool StartObject()
    {
        return --levels_left >= 0;
    }
    bool StartArray()
    {
        return StartObject();
    }
    bool EndObject(rapidjson::SizeType /*count*/)
    {
        levels_left++;
        return true;
    }
    bool EndArray(rapidjson::SizeType count)
    {
        return EndObject(count);
    }
};

} // namespace

bool json_is_valid(char *text)
{
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
    rapidjson::InsituStringStream stream(text);
    depth_limit events;
    return !rapidjson::Reader().Parse<flags>(stream, events).IsError();
}
