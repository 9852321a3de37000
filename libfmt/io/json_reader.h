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

#endif
