/* What the log and the store share. */
#ifndef HVT_FLASH_H
#define HVT_FLASH_H

#include "board.h"

/* What could not be read may well be there, so nothing may be written or concluded in its place. */
typedef enum { HVT_FOUND, HVT_ABSENT, HVT_UNREADABLE } hvt_lookup;

#define HVT_MUST_CHECK __attribute__((warn_unused_result))
#define HVT_READ_TRIES 3

/* Tries again, since the driver may fail for a passing reason, such as a lack of memory. */
static inline bool hvt_flash_read(hvt_area area, uint32_t offset, void *bytes, size_t size) {
    for (int tries = 0; tries < HVT_READ_TRIES; tries++) {
        if (hvt_board_flash_read(area, offset, bytes, size)) {
            return true;
        }
    }
    return false;
}

#endif
