#ifndef HVT_CRC_H
#define HVT_CRC_H

#include <stddef.h>
#include <stdint.h>

/* zlib's CRC-32. Start with 0, and pass the result back in to continue. */
uint32_t hvt_crc32(uint32_t crc, const void *data, size_t size);

#endif
