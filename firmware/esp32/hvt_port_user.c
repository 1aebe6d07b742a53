/* Leads the core's hooks to the code in src/user/, which replaces these empty ones. */
#include "board.h"
#include "hvt_user.h"

__attribute__((weak)) void hvt_user_boot(void) {}

__attribute__((weak)) void hvt_user_after_burst(const hvt_record *burst) {
    (void)burst;
}

__attribute__((weak)) void hvt_user_before_sleep(void) {}

void hvt_board_user_boot(void) {
    hvt_user_boot();
}

void hvt_board_user_after_burst(const hvt_record *burst) {
    hvt_user_after_burst(burst);
}

void hvt_board_user_before_sleep(void) {
    hvt_user_before_sleep();
}
