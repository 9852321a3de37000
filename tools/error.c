#include "error.h"

#include <stdarg.h>
#include <stdio.h>

scb_status error_set(scb_error *err, scb_status status, const char *format, ...)
{
    if (!err)
        return status;
    *err = (scb_error){.status = status, .offset = SCB_NO_OFFSET};
    va_list values;
    va_start(values, format);
    vsnprintf(err->message, sizeof err->message, format, values);
    va_end(values);
    return status;
}
