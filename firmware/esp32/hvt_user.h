/* For your own code, in src/user/. Define the hooks that you need, and leave out the rest.
 *
 * They run on the main task, which has 8 KB of stack and restarts the sensor if one of them takes
 * 10 s. Sleep clears all ordinary variables; mark those that must last with RTC_DATA_ATTR. The
 * serial port carries hivetone's protocol, so printf shows nothing: set a value instead. */
#ifndef HVT_USER_H
#define HVT_USER_H

#include <stdbool.h>

#include "formats/hvt_records.h"

#ifdef __cplusplus
extern "C" {
#endif

/* At power-on and after every sleep, so at least four times an hour. Keep it short. While the
 * battery is low, or the sensor rests after a crash, no hook runs. */
void hvt_user_boot(void);

/* After each burst of listening, with the microphone off. */
void hvt_user_after_burst(const hvt_record *burst);

/* Just before deep sleep. Switch off whatever you switched on. */
void hvt_user_before_sleep(void);

/* Gives the log and MQTT a named value, to three decimals. The latest under each name is logged
 * after the next burst. There may be six names, of at most 26 bytes each. False for another name,
 * or if the value is not a number between -2,000,000 and 2,000,000. */
bool hvt_user_set_value(const char *name, double value);

#ifdef __cplusplus
}
#endif

#endif
