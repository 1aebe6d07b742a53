#include "uplink/mqtt/hvt_text.h"

#define DAY_S 86400u

void hvt_text_byte(hvt_text *text, uint8_t byte) {
    if (text->size < text->capacity) {
        text->bytes[text->size++] = byte;
    } else {
        text->overflowed = true;
    }
}

void hvt_text_add(hvt_text *text, const char *string) {
    while (*string) {
        hvt_text_byte(text, (uint8_t)*string++);
    }
}

void hvt_text_hex(hvt_text *text, uint64_t value, int digits) {
    while (digits-- > 0) {
        hvt_text_byte(text, (uint8_t)"0123456789abcdef"[value >> 4 * digits & 15]);
    }
}

void hvt_text_number(hvt_text *text, uint32_t value, int least_digits) {
    uint8_t digits[10];
    int count = 0;
    do {
        digits[count++] = (uint8_t)('0' + value % 10);
        value /= 10;
    } while (value > 0 || count < least_digits);
    while (count > 0) {
        hvt_text_byte(text, digits[--count]);
    }
}

static uint32_t leap_days(uint32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static uint32_t month_days(uint32_t year, uint32_t month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 ? leap_days(year) : 0);
}

void hvt_text_date(hvt_text *text, uint32_t day) {
    uint32_t year = 1970, month = 1;
    while (day >= 365 + leap_days(year)) {
        day -= 365 + leap_days(year++);
    }
    while (day >= month_days(year, month)) {
        day -= month_days(year, month++);
    }
    hvt_text_number(text, year, 4);
    hvt_text_byte(text, '-');
    hvt_text_number(text, month, 2);
    hvt_text_byte(text, '-');
    hvt_text_number(text, day + 1, 2);
}

void hvt_json_quote(hvt_text *text, const char *string) {
    hvt_text_byte(text, '"');
    for (const uint8_t *at = (const uint8_t *)string; *at; at++) {
        if (*at < ' ') {
            hvt_text_add(text, "\\u");
            hvt_text_hex(text, *at, 4);
            continue;
        }
        if (*at == '"' || *at == '\\') {
            hvt_text_byte(text, '\\');
        }
        hvt_text_byte(text, *at);
    }
    hvt_text_byte(text, '"');
}

void hvt_json_key(hvt_text *text, const char *key) {
    if (text->bytes[text->size - 1] != '{') {
        hvt_text_byte(text, ',');
    }
    hvt_json_quote(text, key);
    hvt_text_byte(text, ':');
}

void hvt_json_string(hvt_text *text, const char *key, const char *string) {
    hvt_json_key(text, key);
    hvt_json_quote(text, string);
}

void hvt_json_whole(hvt_text *text, const char *key, uint32_t value) {
    hvt_json_key(text, key);
    hvt_text_number(text, value, 1);
}

void hvt_json_decimal(hvt_text *text, const char *key, int32_t value, int decimals, bool is_known) {
    hvt_json_key(text, key);
    if (!is_known) {
        hvt_text_add(text, "null");
        return;
    }
    const uint32_t size = value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
    uint32_t one = 1;
    for (int i = 0; i < decimals; i++) {
        one *= 10;
    }
    hvt_text_add(text, value < 0 ? "-" : "");
    hvt_text_number(text, size / one, 1);
    if (decimals > 0) {
        hvt_text_byte(text, '.');
        hvt_text_number(text, size % one, decimals);
    }
}

void hvt_json_time(hvt_text *text, const char *key, uint32_t time_s) {
    hvt_json_key(text, key);
    hvt_text_byte(text, '"');
    hvt_text_date(text, time_s / DAY_S);
    hvt_text_byte(text, 'T');
    hvt_text_number(text, time_s % DAY_S / 3600, 2);
    hvt_text_byte(text, ':');
    hvt_text_number(text, time_s % 3600 / 60, 2);
    hvt_text_byte(text, ':');
    hvt_text_number(text, time_s % 60, 2);
    hvt_text_add(text, "Z\"");
}
