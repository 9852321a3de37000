/* RapidJSON's reader, for C. It has no global state, and in place it allocates nothing, so the
 * library needs no C++ runtime. Its own conversion of numbers is not correctly rounded. */
#include "import/gltf/json.h"
#include "io/json_reader.h"

namespace
{

using rapidjson::SizeType;

struct handler : rapidjson::BaseReaderHandler<> {
    gltf_tree *tree;

    bool Null() const
    {
        return gltf_tree_add(tree, GLTF_JSON_NULL, nullptr, 0);
    }
    bool Bool(bool value) const
    {
        return gltf_tree_add(tree, GLTF_JSON_BOOLEAN, value ? "1" : "0", 1);
    }
    bool RawNumber(const char *text, SizeType length, bool /*copy*/) const
    {
        return gltf_tree_add(tree, GLTF_JSON_NUMBER, text, length);
    }
    bool String(const char *text, SizeType length, bool /*copy*/) const
    {
        return gltf_tree_add(tree, GLTF_JSON_STRING, text, length);
    }
    bool Key(const char *text, SizeType /*length*/, bool /*copy*/) const
    {
        gltf_tree_set_key(tree, text);
        return true;
    }
    bool StartObject() const
    {
        return gltf_tree_add(tree, GLTF_JSON_OBJECT, nullptr, 0);
    }
    bool StartArray() const
    {
        return gltf_tree_add(tree, GLTF_JSON_ARRAY, nullptr, 0);
    }
    bool EndObject(SizeType count) const
    {
        return gltf_tree_close(tree, count);
    }
    bool EndArray(SizeType count) const
    {
        return gltf_tree_close(tree, count);
    }
};

} // namespace

const char *gltf_tokenize(char *text, gltf_tree *tree, size_t *out_offset)
{
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
    rapidjson::InsituStringStream stream(text);
    handler events{{}, tree};
    rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, events);
    *out_offset = result.Offset();
    return result.IsError() ? rapidjson::GetParseError_En(result.Code()) : nullptr;
}
