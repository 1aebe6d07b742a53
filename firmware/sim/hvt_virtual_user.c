/* The virtual board runs none of the user's own code. */
#include "board.h"

void hvt_board_user_boot(void) {}

void hvt_board_user_after_burst(const hvt_record *record) {
    (void)record;
}

void hvt_board_user_before_sleep(void) {}
