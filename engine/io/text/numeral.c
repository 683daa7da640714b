#include "engine/io/text/numeral.h"

#include <ctype.h>
#include <string.h>

#include "engine/base/error.h"

enum { EXPONENT_MAX = 1000000000 };

/* With the no-break spaces and the curly apostrophe that spreadsheets group digits by. */
static const char *const SPACES[] = {" ", "\t", "\u00A0", "\u202F", NULL};
static const char *const GROUPERS[] = {".", ",", " ", "\u00A0", "\u202F", "'", "\u2019", NULL};
static const char *const CURRENCIES[] = {"$", "\u20AC", "\u00A3", "\u00A5", NULL};
static const char *const MINUSES[] = {"-", "\u2212", NULL}, *const PLUSES[] = {"+", NULL};

typedef struct {
    const uint8_t *start, *end;
} span;

static bool take_first(span *s, const char *const *words) {
    for (; *words; words++) {
        const size_t size = strlen(*words);
        if (size > (size_t)(s->end - s->start) || memcmp(s->start, *words, size) != 0) continue;
        s->start += size;
        return true;
    }
    return false;
}

static bool take_outer(span *s, const char *const *words) {
    if (take_first(s, words)) return true;
    for (; *words; words++) {
        const size_t size = strlen(*words);
        if (size > (size_t)(s->end - s->start) || memcmp(s->end - size, *words, size) != 0) continue;
        s->end -= size;
        return true;
    }
    return false;
}

/* Takes off what may stand around the digits, in any order: spaces, one currency and one sign. */
static void take_affixes(span *s, bl_numeral *numeral) {
    for (bool has_sign = false, has_currency = false; s->start < s->end;) {
        if (isdigit(*s->start) && isdigit(s->end[-1])) return;
        if (take_outer(s, SPACES)) continue;
        if (!has_currency && (has_currency = take_outer(s, CURRENCIES))) continue;
        if (has_sign) return;
        has_sign = true;
        numeral->is_negative = *s->start == '(' && s->end[-1] == ')';
        if (numeral->is_negative)
            *s = (span){s->start + 1, s->end - 1};
        else if (!(numeral->is_negative = take_outer(s, MINUSES)) && !take_outer(s, PLUSES))
            return;
    }
}

static size_t take_digits(span *s, bl_buffer *digits) {
    const uint8_t *first = s->start;
    for (; s->start < s->end && isdigit(*s->start); s->start++)
        if (digits->size > 0 || *s->start != '0') bl_buffer_append(digits, s->start, 1);
    return (size_t)(s->start - first);
}

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

/* Which of the point and the comma starts the decimals. Sets the numeral's `mark` if the text proves it. */
static char find_mark(const bl_notation *notation, span s, bl_numeral *numeral) {
    const uint8_t *last = NULL;
    size_t digits = 0;
    bool repeats = false;
    for (const uint8_t *at = s.start; at < s.end; at++) {
        digits += isdigit(*at) != 0;
        if (*at != '.' && *at != ',') continue;
        repeats = last && *last == *at;
        last = at;
    }
    if (!last) return '.';
    const size_t size = (size_t)(s.end - s.start);
    const bool may_group =
        digits == size - 1 && size >= 5 && size <= 7 && last == s.end - 4 && *s.start != '0';
    if (!may_group) return numeral->mark = (char)(repeats ? other_mark((char)*last) : (char)*last);
    numeral->is_doubtful = !notation->mark;
    return (char)(notation->mark ? notation->mark : (char)*last);
}

/* Groups have three digits, or in India two before the last. */
static bool take_whole_part(const bl_notation *notation, span *s, char mark, bl_numeral *numeral) {
    size_t group = take_digits(s, &numeral->digits), groups = 1;
    for (; s->start < s->end && *s->start != (uint8_t)mark && take_first(s, GROUPERS); groups++) {
        BL_TRY(!notation->is_json && group <= 3 && group >= (groups > 1 ? 2U : 1U));
        group = take_digits(s, &numeral->digits);
    }
    return groups == 1 || group == 3;
}

static bool take_exponent(span *s, bl_numeral *numeral) {
    if (s->start == s->end || tolower(*s->start) != 'e') return true;
    s->start++;
    const bool is_negative = take_first(s, MINUSES);
    if (!is_negative) take_first(s, PLUSES);
    const uint8_t *first = s->start;
    int64_t exponent = 0;
    for (; s->start < s->end && isdigit(*s->start); s->start++)
        exponent = BL_MIN(exponent * 10 + (*s->start - '0'), EXPONENT_MAX);
    numeral->exponent += is_negative ? -exponent : exponent;
    numeral->is_rounded = numeral->exponent > 0 && numeral->digits.size > 0;
    return s->start > first;
}

bool bl_numeral_read(const bl_notation *notation, const uint8_t *text, size_t size, bl_numeral *numeral) {
    span s = {text, text + size};
    *numeral = (bl_numeral){{numeral->digits.bytes, 0, numeral->digits.capacity}};
    take_affixes(&s, numeral);
    const char mark = find_mark(notation, s, numeral);
    BL_TRY(!notation->is_stated || !numeral->mark || numeral->mark == notation->mark);
    const bool has_whole_part = s.start < s.end && isdigit(*s.start);
    BL_TRY(take_whole_part(notation, &s, mark, numeral));
    if (s.start < s.end && *s.start == (uint8_t)mark) {
        s.start++;
        numeral->exponent = -(int64_t)take_digits(&s, &numeral->digits);
    }
    BL_TRY((has_whole_part || numeral->exponent < 0) && take_exponent(&s, numeral) && s.start == s.end);
    for (bl_buffer *digits = &numeral->digits; digits->size > 0 && digits->bytes[digits->size - 1] == '0';
         digits->size--)
        numeral->exponent++;
    return true;
}
