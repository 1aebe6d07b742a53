/* Values by key in the settings area. A power cut leaves either the old value or the new one. */
#ifndef HVT_STORE_H
#define HVT_STORE_H

#include "storage/hvt_flash.h"

/* Copies at most `capacity` bytes, and says how many in `size` unless that is NULL. The rest of
 * `value` is left alone, so a structure that was filled with defaults may have grown since it was
 * stored. After HVT_UNREADABLE, `value` holds anything. */
HVT_MUST_CHECK hvt_lookup hvt_store_read(uint16_t key, void *value, size_t capacity, size_t *size);

/* An empty value removes the key. A secret's old value is erased from the flash. False if the flash
 * fails, or all values together pass 8 KB. */
bool hvt_store_write(uint16_t key, const void *value, size_t size);

#endif
