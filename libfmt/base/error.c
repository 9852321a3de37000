#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 5, 0))) static void fill(scb_error *err, scb_status status,
                                                       const char *rule, uint64_t offset,
                                                       const char *format, va_list values)
{
    if (!err)
        return;
    err->status = status;
    err->offset = offset;
    snprintf(err->rule, sizeof err->rule, "%s", rule);
    vsnprintf(err->message, sizeof err->message, format, values);
}

scb_status scb_fail(scb_error *err, scb_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fill(err, status, "", SCB_NO_OFFSET, format, values);
    va_end(values);
    return status;
}

scb_status scb_fail_rule(scb_error *err, const char *rule, uint64_t offset, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fill(err, SCB_ERR_INVALID, rule, offset, format, values);
    va_end(values);
    return SCB_ERR_INVALID;
}

scb_status scb_check_spare(const uint64_t *spare, size_t count, const char *name, scb_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (spare[i])
            return scb_fail(err, SCB_ERR_UNSUPPORTED,
                            "%s sets a field that needs a newer library than " SCB_VERSION
                            ", or was not started from {0}",
                            name);
    return SCB_OK;
}
