/* Counts crashes and brown-outs, and makes the sensor rest when they repeat. This part of retained
 * memory has its own CRC, because it must outlive a reset that comes at any moment. */
#ifndef HVT_FAILURES_H
#define HVT_FAILURES_H

#include "board.h"

typedef struct {
    uint64_t rest_until_ms; /* by hvt_board_clock_ms */
    uint16_t in_a_row;      /* failures that each came soon after the rest from the one before */
    uint16_t events;        /* HVT_EVENT_*, waiting for a record */
    uint32_t crc;
} hvt_failures;

/* True if this boot follows a crash, the watchdog or a brown-out. */
bool hvt_failures_boot(hvt_failures *failures, hvt_reset_cause cause);

/* While it is not zero, the sensor neither listens nor uses the radio. */
uint32_t hvt_failures_rest_left_ms(const hvt_failures *failures);

/* For when a host connects, since it powers the board and wants to see it work. */
void hvt_failures_end_rest(hvt_failures *failures);

void hvt_failures_set_events(hvt_failures *failures, uint16_t events);

#endif
