/* Calendar dates. The clock never supplies one. */
#pragma once

#include "engine/base/error.h"

/* Zeroed, it is no date. */
typedef struct {
    int year, month, day, day_of_year;
} bl_date;

typedef struct {
    char text[32];
} bl_date_text;

/* Accepts 2027-01-29 and 20270129. */
bool bl_date_parse(const char *text, bl_date *date, bl_error *error);
bl_date bl_date_before(bl_date date);
/* YYYY, YY, MM, DDD and DD in `pattern` stand for the date's parts. The text is as long as the pattern. */
bl_date_text bl_date_format(bl_date date, const char *pattern);
#define BL_ISO_DATE(date) (bl_date_format(date, "YYYY-MM-DD").text)
