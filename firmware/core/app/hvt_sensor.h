/* The sensor as a port sees it: boot once, then step for as long as the board is awake. */
#ifndef HVT_SENSOR_H
#define HVT_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

void hvt_sensor_boot(void);

/* Does a bounded amount of work, and idles when there is none. Feed the watchdog between steps.
 * Returns 0 to be stepped again, or else how many milliseconds of hvt_board_clock_ms to deep-sleep
 * before the next boot. The microphone and the LED are then already off. */
uint32_t hvt_sensor_step(void);

/* For the user's own code. The latest value under each name is logged after the next burst or sign
 * of life. False if the name is empty or has over 26 bytes, or if six others are in use. */
bool hvt_sensor_set_value(const char *name, int32_t thousandths);

#endif
