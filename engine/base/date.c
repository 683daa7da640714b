#include "engine/base/date.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* February 30 becomes March 2, and day 0 the last of the month before. */
static bl_date normalise(struct tm parts) {
    timegm(&parts);
    return (bl_date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_yday + 1};
}

bl_date bl_date_before(bl_date date) {
    return normalise(
        (struct tm){.tm_year = date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day - 1});
}

bool bl_date_parse(const char *text, bl_date *date, bl_error *error) {
    const bool has_dashes = strchr(text, '-');
    struct tm parts = {0};
    if (strptime(text, has_dashes ? "%Y-%m-%d" : "%4Y%2m%2d", &parts) && parts.tm_year >= 0) {
        *date = normalise(parts); /* A day that does not exist then does not read as it was written. */
        if (strcmp(bl_date_format(*date, has_dashes ? "YYYY-MM-DD" : "YYYYMMDD").text, text) == 0)
            return true;
    }
    bl_fail(error, BL_RC_CANNOT_START, "\"%s\" is not a date", text);
    return bl_fail_hint(error, "Write year, month and day, as in 2027-01-29.");
}

bl_date_text bl_date_format(bl_date date, const char *pattern) {
    const struct {
        const char *symbol;
        int value;
    } parts[] = {{"YYYY", date.year},
                 {"YY", date.year},
                 {"MM", date.month},
                 {"DDD", date.day_of_year},
                 {"DD", date.day}};
    bl_date_text result;
    snprintf(result.text, sizeof result.text, "%s", pattern);
    for (size_t i = 0; i < BL_COUNT(parts); i++) {
        char *place = strstr(result.text, parts[i].symbol);
        int value = parts[i].value;
        for (size_t digit = strlen(parts[i].symbol); place && digit-- > 0; value /= 10)
            place[digit] = (char)('0' + value % 10);
    }
    return result;
}
