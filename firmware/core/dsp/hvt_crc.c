#include "dsp/hvt_crc.h"

#define POLYNOMIAL 0xEDB88320u

/* A byte at a time is needed to keep up with streamed audio; the table is cheap to compute. */
static uint32_t table[256];

static void fill_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++) {
            remainder = (remainder >> 1) ^ ((remainder & 1u) ? POLYNOMIAL : 0u);
        }
        table[byte] = remainder;
    }
}

uint32_t hvt_crc32(uint32_t crc, const void *data, size_t size) {
    const uint8_t *bytes = data;
    if (table[255] == 0) {
        fill_table();
    }
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xFFu];
    }
    return ~crc;
}
