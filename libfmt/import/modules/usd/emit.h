/* Writing prims and their properties (usd/records.h), from C++. */
#ifndef SCB_IMPORT_MODULES_USD_EMIT_H
#define SCB_IMPORT_MODULES_USD_EMIT_H

#include "import/modules/usd/shim.h"

#include <string>
#include <vector>

constexpr uint32_t NO_PRIM = UINT32_MAX;
using Ids = std::vector<uint32_t>;

struct Link {
    std::string name;
    Ids targets;
    std::string output;
};
using Links = std::vector<Link>;

inline helper_part part_of(const std::string &text)
{
    return {text.data(), text.size()};
}

inline void emit(uint32_t kind, size_t number, const std::string &name, helper_part data,
                 const std::string &text = {}, const std::string &layer = {})
{
    helper_record record = {
        kind, (uint32_t)number, {part_of(name), data, part_of(text), part_of(layer), {}}};
    helper_emit(&record);
}

template <typename Scalar, typename Element>
void emit_numbers(const std::string &name, const Element *elements, size_t count,
                  const std::string &text = {})
{
    uint32_t kind = std::is_same_v<Scalar, int>     ? USD_INTEGERS
                    : std::is_same_v<Scalar, float> ? USD_FLOATS
                                                    : USD_DOUBLES;
    constexpr size_t scalar_bytes = sizeof(Scalar);
    emit(kind, sizeof(Element) / scalar_bytes, name, {elements, count * sizeof(Element)}, text);
}

inline void emit_string(const std::string &name, const std::string &text)
{
    emit(USD_STRING, 0, name, {}, text);
}

/* Ends a prim, which has the properties since the one before, and gives its number. */
inline uint32_t emit_prim(const std::string &name, const std::string &type, const Links &links = {})
{
    static uint32_t count;
    for (const Link &link : links)
        if (!link.targets.empty())
            emit(USD_LINKS, 1, link.name,
                 {link.targets.data(), link.targets.size() * sizeof(uint32_t)}, link.output);
    emit(USD_PRIM, 0, name, {}, type);
    return count++;
}

#endif
