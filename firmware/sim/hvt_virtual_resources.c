/* The emulator has no cycles, heap or task stack to measure. So the virtual board reports nothing,
 * unless a test's setup gives it figures to stand in for a real board's. */
#include "hvt_source_hash.h"
#include "hvt_virtual.h"

const char *hvt_board_source_hash(void) {
    return HVT_SOURCE_HASH;
}

uint32_t hvt_board_cycles(void) {
    static uint32_t cycles = UINT32_MAX - 1000; /* a real counter wraps too */
    return cycles += hvt_virtual_setup.cycles_per_reading;
}

uint32_t hvt_board_cycles_per_us(void) {
    return hvt_virtual_setup.cycles_per_reading > 0 ? 80 : 0;
}

uint32_t hvt_board_stack_free_bytes(void) {
    return hvt_virtual_setup.stack_free_bytes;
}

uint32_t hvt_board_lowest_free_heap_bytes(void) {
    return hvt_virtual_setup.free_heap_bytes;
}
