/* RapidJSON's reader, set up so that the library needs no C++ runtime. */
#ifndef SCB_IO_JSON_READER_H
#define SCB_IO_JSON_READER_H

/* No name of RapidJSON's may meet that of a program which uses another version. */
/* clang-format off */
#define RAPIDJSON_NAMESPACE_BEGIN namespace { namespace rapidjson {
#define RAPIDJSON_NAMESPACE_END } }
/* clang-format on */
#define RAPIDJSON_NEW(object) nullptr
#define RAPIDJSON_DELETE(object)
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace // NOLINT(cert-dcl59-cpp): each source has its own RapidJSON to build on.
{

/* The reader recurses, and a caller's thread may have a small stack. */
struct json_depth_limit : rapidjson::BaseReaderHandler<> {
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

/* False unless the text, which is overwritten, is one JSON value. */
template <typename Events> bool json_parse(char *text, Events &events)
{
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
    rapidjson::InsituStringStream stream(text);
    return !rapidjson::Reader().Parse<flags>(stream, events).IsError();
}

} // namespace

#endif
