/* Takes the place of hvt_virtual_user.c: code that its owner rewrites before each restart. */
#include "app/hvt_sensor.h"
#include "board.h"

void hvt_board_user_boot(void) {}

void hvt_board_user_after_burst(const hvt_record *record) {
    static const char *const names[][HVT_MOST_VALUES + 1] = {
        {"temperature", "humidity"},
        {"weight", "humidity", "temperature"},
        {"humidity", "T+", "T-", "c", "d", "e"},
    };
    for (const char *const *name = names[(record->boot - 1) % 3]; *name; name++) {
        hvt_sensor_set_value(*name, 1000 * (*name)[1]);
    }
}

void hvt_board_user_before_sleep(void) {}
