/* Linux's read leases, which keep a mapping's bytes from changing. */
#ifndef SCB_BASE_OS_LEASE_H
#define SCB_BASE_OS_LEASE_H

#include "base/os.h"

/* False if none is to be had. */
bool scb_take_lease(const scb_os_file *file, const scb_mapped_file *mapping);
/* False once the mapping has become a copy, and the file may change. */
bool scb_holds_lease(const scb_mapped_file *mapping);
/* Call it before unmapping, with or without a lease. */
void scb_end_lease(const scb_mapped_file *mapping);

#endif
