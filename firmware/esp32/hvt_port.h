/* What the files of the ESP-IDF port share. The core sees board.h only. */
#ifndef HVT_PORT_H
#define HVT_PORT_H

#include <stdbool.h>
#include <stdint.h>

/* Makes `gpio` a plain output at `high`, whatever drove or held it. Ignores a gpio of -1. */
void hvt_port_drive(int gpio, bool high);

/* Keeps the outputs at their levels through deep sleep, and until each is next driven. */
void hvt_port_hold_outputs(void);

void hvt_port_serial_open(void);

/* Does not return: the chip boots when it wakes. */
void hvt_port_sleep(uint32_t ms);

#endif
