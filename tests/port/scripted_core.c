/* Stands in for the core. Each step makes the board call named by the next two arguments, a word
 * and a number, and prints one line of numbers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/hvt_sensor.h"
#include "board.h"
#include "generated/hvt_hardware.h"
#include "hvt_user.h"
#include "world.h"

size_t __sanitizer_get_current_allocated_bytes(void);

static char **script;
static hvt_area area;
static uint8_t bytes[1 << 16];

static bool is(const char *word) {
    return strcmp(script[0], word) == 0;
}

static void say(long long number) {
    printf("%lld ", number);
}

static void read_mic(void) {
    static int32_t slots[2 * HVT_MIC_BUFFER_FRAMES];
    /* The number of each waiting buffer's first frame. The double's samples count frames from
     * -8192, in the last of 16 or 18 bits. */
    const int32_t step = HVT_MIC_IS_PDM ? 1 << 16 : 1 << 14;
    while (hvt_board_mic_read(slots)) {
        for (int frame = 0; frame < HVT_MIC_BUFFER_FRAMES; frame++) {
            REQUIRE(slots[2 * frame] == slots[0] + frame * step && slots[2 * frame + 1] == 0,
                    "a buffer's samples are whole and in order");
        }
        say(slots[0] / step + 8192);
    }
}

static void read_serial(void) {
    size_t total = 0;
    for (size_t size; (size = hvt_board_serial_read(bytes, 1000)) > 0; total += size) {
    }
    say((long long)total);
}

void hvt_sensor_boot(void) {}

bool hvt_sensor_set_value(const char *name, int32_t thousandths) {
    say(thousandths);
    return *name != 0;
}

uint32_t hvt_sensor_step(void) {
    const long number = atol(script[1]);
    if (is("idle")) {
        hvt_board_idle((uint32_t)number);
    } else if (is("uptime")) {
        say((long long)hvt_board_uptime_ms());
    } else if (is("pin")) {
        const world_pin pin = world_pins[number];
        say(pin.clocked ? 2 : pin.output ? pin.high : -1);
    } else if (is("mic_start")) {
        say(hvt_board_mic_start());
    } else if (is("mic_stop")) {
        hvt_board_mic_stop();
    } else if (is("mic_read")) {
        read_mic();
    } else if (is("overruns")) {
        say(hvt_board_mic_overruns());
    } else if (is("buffer")) {
        say(hvt_board_serial_buffer_bytes());
    } else if (is("host_sends")) {
        world_host_sends(bytes, (size_t)number);
    } else if (is("serial_read")) {
        read_serial();
    } else if (is("serial_write")) {
        hvt_board_serial_write(bytes, (size_t)number);
        say((long long)world_sent_size);
    } else if (is("baud")) {
        hvt_board_serial_set_baud((uint32_t)number);
        say(hvt_board_serial_has_baud() ? world_baud : 0);
    } else if (is("page")) {
        uint8_t *page = hvt_board_capture_page((size_t)number);
        say((long long)(uintptr_t)(page ? memset(page, 0, HVT_CAPTURE_PAGE_BYTES) : NULL));
    } else if (is("sleep")) {
        return (uint32_t)number;
    } else if (is("clock")) {
        say((long long)hvt_board_clock_ms());
    } else if (is("cause")) {
        say(hvt_board_reset_cause());
    } else if (is("retain")) {
        uint8_t *retained = hvt_board_retained();
        say(retained[HVT_RETAINED_BYTES - 1]);
        memset(retained, (int)number, HVT_RETAINED_BYTES);
    } else if (is("battery")) {
        say(hvt_board_battery_mv());
    } else if (is("led")) {
        hvt_board_led(number);
    } else if (is("host")) {
        say(hvt_board_host_present());
    } else if (is("area")) {
        area = (hvt_area)number;
    } else if (is("read")) {
        say(hvt_board_flash_read(area, (uint32_t)number, bytes, 1) ? bytes[0] : -1);
    } else if (is("mapped")) {
        const uint8_t *mapped = hvt_board_flash_map(area);
        say(mapped ? mapped[number] : -1);
    } else if (is("release")) {
        hvt_board_capture_release();
        say((long long)__sanitizer_get_current_allocated_bytes());
    } else if (is("value")) {
        say(hvt_user_set_value("name", strtod(script[1], NULL)));
    } else if (is("after_burst")) {
        hvt_board_user_boot();
        hvt_board_user_after_burst(&(hvt_record){.kind = HVT_RECORD_KIND_LISTENED});
        hvt_board_user_before_sleep();
    } else if (is("heap")) {
        say((long long)__sanitizer_get_current_allocated_bytes());
    } else if (is("write")) {
        say(hvt_board_flash_write(area, (uint32_t)number, "\x0F", 1));
    } else if (is("erase")) {
        say(hvt_board_flash_erase(area, (uint32_t)number));
    } else {
        double_fail("the script holds an unknown word");
    }
    puts("");
    return 0;
}

void world_between_steps(void) {
    script += 2;
    if (!script[0]) {
        exit(0);
    }
}

int main(int count, char **arguments) {
    REQUIRE(count > 1 && count % 2 == 1, "a script is pairs of a word and a number");
    script = arguments + 1;
    app_main();
}
