#ifndef HVT_PORT_RADIO_H
#define HVT_PORT_RADIO_H

#include <stdbool.h>

/* Connects the antenna, and opens the partition in which ESP-IDF keeps the radio's calibration. */
bool hvt_port_prepare_radio(void);

#endif
