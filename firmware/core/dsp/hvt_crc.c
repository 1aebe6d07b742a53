#include "dsp/hvt_crc.h"

/* Streamed audio needs a byte at a time. A CRC is linear, so the table's entry for a byte is the
 * exclusive or of the entries for its bits, and the compiler can work it out. */
#define BIT(byte, bit, entry) (((byte) >> (bit) & 1) ? (entry) : 0u)
#define ENTRY(byte)                                                                                \
    (BIT(byte, 0, 0x77073096u) ^ BIT(byte, 1, 0xEE0E612Cu) ^ BIT(byte, 2, 0x076DC419u) ^           \
     BIT(byte, 3, 0x0EDB8832u) ^ BIT(byte, 4, 0x1DB71064u) ^ BIT(byte, 5, 0x3B6E20C8u) ^           \
     BIT(byte, 6, 0x76DC4190u) ^ BIT(byte, 7, 0xEDB88320u))
#define FOUR(byte) ENTRY(byte), ENTRY(byte + 1), ENTRY(byte + 2), ENTRY(byte + 3)
#define SIXTEEN(byte) FOUR(byte), FOUR(byte + 4), FOUR(byte + 8), FOUR(byte + 12)
#define SIXTY_FOUR(byte) SIXTEEN(byte), SIXTEEN(byte + 16), SIXTEEN(byte + 32), SIXTEEN(byte + 48)

static const uint32_t table[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                    SIXTY_FOUR(192)};

uint32_t hvt_crc32(uint32_t crc, const void *data, size_t size) {
    const uint8_t *bytes = data;
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xFFu];
    }
    return ~crc;
}
