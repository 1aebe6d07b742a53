/* Builds topics and JSON in a buffer. What does not fit is left out, and `overflowed` says so. */
#ifndef HVT_TEXT_H
#define HVT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes;
    size_t capacity;
    size_t size;
    bool overflowed;
} hvt_text;

void hvt_text_byte(hvt_text *text, uint8_t byte);
void hvt_text_add(hvt_text *text, const char *string);
void hvt_text_hex(hvt_text *text, uint64_t value, int digits);
/* With zeros in front, up to `least_digits`. */
void hvt_text_number(hvt_text *text, uint32_t value, int least_digits);
/* Days since 1970, as 2027-05-01. */
void hvt_text_date(hvt_text *text, uint32_t day);

/* Begins a member of the open object, after a comma where one is needed. */
void hvt_json_key(hvt_text *text, const char *key);
void hvt_json_quote(hvt_text *text, const char *string);

/* The rest add a whole member. */
void hvt_json_string(hvt_text *text, const char *key, const char *string);
void hvt_json_whole(hvt_text *text, const char *key, uint32_t value);
/* `value` counts units of the last of the `decimals`. It is null unless `is_known`. */
void hvt_json_decimal(hvt_text *text, const char *key, int32_t value, int decimals, bool is_known);
/* As 2027-05-01T14:30:00Z. */
void hvt_json_time(hvt_text *text, const char *key, uint32_t time_s);

#endif
