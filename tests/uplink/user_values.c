/* Takes the place of hvt_virtual_user.c: a thermometer, and more names than there is room for. */
#include <stdlib.h>

#include "app/hvt_sensor.h"
#include "board.h"

void hvt_board_user_boot(void) {
    hvt_sensor_set_value("wakes", 1000);
}

void hvt_board_user_after_burst(const hvt_record *record) {
    static const char *const more[] = {"c", "d \"quoted\"", "e", "twenty-six bytes of a name"};
    bool right = hvt_sensor_set_value("temperature", -record->counts[0] * 1000 - 125) &&
                 !hvt_sensor_set_value("", 1) &&
                 !hvt_sensor_set_value("twenty-seven bytes of names", 1);
    for (size_t i = 0; i < sizeof more / sizeof *more; i++) {
        right = right && hvt_sensor_set_value(more[i], INT32_MAX);
    }
    if (!right || hvt_sensor_set_value("a seventh", 1)) {
        abort();
    }
}

void hvt_board_user_before_sleep(void) {}
