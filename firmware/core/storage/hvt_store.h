/* Values by key in the settings area. A power cut leaves either the old value or the new one. */
#ifndef HVT_STORE_H
#define HVT_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies at most `capacity` bytes and returns how many. The rest of `value` is left alone, so a
 * structure that was filled with defaults may have grown since it was stored. */
size_t hvt_store_read(uint16_t key, void *value, size_t capacity);

/* An empty value removes the key. False if the flash fails, or all values together pass 8 KB. */
bool hvt_store_write(uint16_t key, const void *value, size_t size);

#endif
