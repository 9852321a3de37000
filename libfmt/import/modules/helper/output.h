/* Writing a helper's transcript. Failures end the process. This header is also C++. */
#ifndef SCB_IMPORT_MODULES_HELPER_OUTPUT_H
#define SCB_IMPORT_MODULES_HELPER_OUTPUT_H

#include "import/helper/records.h"

void helper_emit(const helper_record *record);
void helper_emit_text(uint32_t kind, const char *text);
void helper_leave_out(const char *what, uint64_t count);
__attribute__((noreturn)) void helper_exit(helper_outcome outcome);

#endif
