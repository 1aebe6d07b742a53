/* Leads the core's hooks to the code in src/user/, which replaces these empty ones. */
#include "app/hvt_sensor.h"
#include "board.h"
#include "hvt_user.h"

#define LARGEST_VALUE 2e6

__attribute__((weak)) void hvt_user_boot(void) {}

__attribute__((weak)) void hvt_user_after_burst(const hvt_record *burst) {
    (void)burst;
}

__attribute__((weak)) void hvt_user_before_sleep(void) {}

bool hvt_user_set_value(const char *name, double value) {
    /* Written this way round, the test refuses NaN too, which many drivers give for a failure. */
    if (!(value >= -LARGEST_VALUE && value <= LARGEST_VALUE)) {
        return false;
    }
    return hvt_sensor_set_value(name, (int32_t)(value * 1000 + (value < 0 ? -0.5 : 0.5)));
}

void hvt_board_user_boot(void) {
    hvt_user_boot();
}

void hvt_board_user_after_burst(const hvt_record *burst) {
    hvt_user_after_burst(burst);
}

void hvt_board_user_before_sleep(void) {
    hvt_user_before_sleep();
}
