/* The sensor as a port sees it: boot once, then step for as long as the board is awake. */
#ifndef HVT_SENSOR_H
#define HVT_SENSOR_H

#include <stdint.h>

void hvt_sensor_boot(void);

/* Does a bounded amount of work, and idles when there is none. Feed the watchdog between steps.
 * Returns 0 to be stepped again, or else how many milliseconds of hvt_board_clock_ms to deep-sleep
 * before the next boot. The microphone and the LED are then already off. */
uint32_t hvt_sensor_step(void);

#endif
