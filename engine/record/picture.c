#include "engine/record/picture.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const bl_token *token;
    bl_error *error;
    uint64_t length;                       /* With repeats written out. */
    char symbols[BL_EDIT_SYMBOLS_MAX + 1]; /* As many as fit: plain text needs only the length. */
    bool seen[128];
} picture;

static bool refuse(const picture *p, const char *fault) {
    return bl_fail_at(p->error, p->token->position, "picture \"%.80s\" %s", p->token->text, fault);
}

static bool refuse_symbol(const picture *p, char symbol) {
    static const struct {
        char symbol;
        const char *meaning;
    } UNSUPPORTED[] = {
        {'G', "double-byte characters"}, {'U', "UTF-8 characters"}, {'E', "floating point"}, {'1', "bits"}};
    for (size_t i = 0; i < BL_COUNT(UNSUPPORTED); i++) {
        if (UNSUPPORTED[i].symbol != symbol) continue;
        bl_fail_at(p->error, p->token->position, "PIC %c (%s) is not supported", symbol,
                   UNSUPPORTED[i].meaning);
        return bl_fail_hint(p->error, "To carry the field's bytes unchanged, describe them as PIC X(n).");
    }
    refuse(p, "holds a character that is not a picture symbol");
    return bl_fail_hint(p->error, "The symbols are X A N 9 S V P Z * $ + - , . B 0 / CR DB.");
}

static bool read_repeat(const picture *p, const char **at, uint64_t *repeat) {
    const char *end = *at + 1;
    for (*repeat = 0; isdigit((unsigned char)*end); end++)
        *repeat = BL_MIN(*repeat * 10 + (uint64_t)(*end - '0'), UINT32_MAX);
    *at = end + 1;
    return (*end == ')' && *repeat > 0) || refuse(p, "needs a count above zero in parentheses, as in X(10)");
}

static void add_symbol(picture *p, char symbol, uint64_t repeat) {
    for (uint64_t i = p->length; i < BL_MIN(p->length + repeat, BL_EDIT_SYMBOLS_MAX); i++)
        p->symbols[i] = symbol;
    p->length += repeat;
    p->seen[(uint8_t)symbol] = true;
}

static bool expand(picture *p, const bl_field *field) {
    for (const char *at = p->token->text; *at;) {
        char symbol = (char)toupper((unsigned char)*at++), second = (char)toupper((unsigned char)*at);
        uint64_t repeat = 1;
        if ((symbol == 'C' && second == 'R') || (symbol == 'D' && second == 'B')) {
            add_symbol(p, symbol, 1);
            symbol = second;
            at++;
        } else if (!strchr("XAN9SVPZ*$+-,.B0/", symbol)) {
            return refuse_symbol(p, symbol);
        } else if (*at == '(') {
            BL_TRY(read_repeat(p, &at, &repeat));
        }
        add_symbol(p, bl_picture_localize(field, symbol), repeat);
    }
    return true;
}

static bool has_any(const picture *p, const char *symbols) {
    for (; *symbols; symbols++)
        if (p->seen[(uint8_t)*symbols]) return true;
    return false;
}

static int count_any(const char *text, const char *symbols) {
    int count = 0;
    for (; *text; text++)
        count += strchr(symbols, *text) != NULL;
    return count;
}

char bl_picture_floating_symbol(const char *symbols) {
    for (const char *symbol = "$+-"; *symbol; symbol++)
        if (strchr(symbols, *symbol) != strrchr(symbols, *symbol)) return *symbol;
    return '\0';
}

static bool skip_one(const char **at, const char *symbols) {
    bool found = **at && strchr(symbols, **at);
    *at += found;
    return found;
}

static int skip_all(const char **at, char symbol) {
    int count = 0;
    for (; **at == symbol; ++*at)
        count++;
    return count;
}

/* Reads the digit positions, where `leader` is the symbol that may stand before the nines:
 *     [V] P... digits    or    digits P... [V]    or    digits [point digits] */
static bool read_digits(const char **at, char leader, int *digits, int *scale) {
    bool has_point = skip_one(at, "V.");
    int leading_zeros = skip_all(at, 'P'), leaders = skip_all(at, leader), nines = skip_all(at, '9');
    *digits = leaders + nines;
    if (has_point || leading_zeros > 0) {
        *scale = leading_zeros + *digits;
        return leaders == 0 || nines == 0;
    }
    *scale = -skip_all(at, 'P');
    if (!skip_one(at, *scale < 0 ? "V" : "V.") || *scale < 0) return true;
    /* Zero suppression takes all the decimals or none. */
    *scale = skip_all(at, nines == 0 && **at == leader ? leader : '9');
    *digits += *scale;
    return true;
}

/* S9(3).99 is no compiler's, but extracts have it: a zoned number with its point written out. */
static bool is_zoned_with_point(const picture *p) {
    return strspn(p->symbols, "S9.") == p->length && p->symbols[p->length - 1] == '9';
}

/* Without its simple insertions, a number is: [S] or [sign] [$] digits [$] [sign]. */
static bool read_number(const picture *p, bool is_edited, int *digits, int *scale) {
    char bare[sizeof p->symbols] = {0}, *end = bare;
    for (const char *symbol = p->symbols; *symbol; symbol++)
        if (!strchr("B0/,R", *symbol)) *end++ = *symbol;
    const char floating = bl_picture_floating_symbol(bare), *at = bare;
    const char leader = (char)(floating ? floating : p->seen['*'] ? '*' : 'Z');
    int signs = skip_one(&at, is_edited && !is_zoned_with_point(p) ? "" : "S"), currencies = 0;
    if (*at != floating) signs += skip_one(&at, "+-");
    if (*at != floating) currencies += skip_one(&at, "$");
    /* The first of a floating string holds no digit. */
    if (floating && *at++ != floating) return false;
    if (floating) ++*(floating == '$' ? &currencies : &signs);
    BL_TRY(read_digits(&at, leader, digits, scale));
    currencies += skip_one(&at, "$");
    signs += skip_one(&at, "+-CD");
    return *at == '\0' && signs <= 1 && currencies <= 1 && *digits > 0;
}

static bool refuse_digits(const picture *p) {
    return bl_fail_at(p->error, p->token->position, "picture \"%.80s\" has more than the limit of %d digits",
                      p->token->text, BL_DIGITS_MAX);
}

/* ZZ9,99 and 9.999,99 are valid with a decimal point too, where they mean quite another value. */
static bool seems_to_have_decimal_comma(const picture *p) {
    const char *comma = strchr(p->symbols, ',');
    if (!comma || strchr(comma + 1, ',') || strpbrk(comma, ".VP") || p->seen['V']) return false;
    const size_t decimals = strspn(comma + 1, "9Z*");
    return decimals > 0 && decimals != 3;
}

static bool refuse_decimal_comma(const picture *p) {
    refuse(p, "seems to have a decimal comma");
    return bl_fail_hint(p->error, "If so, start the copybook with DECIMAL-POINT IS COMMA. If not, mark "
                                  "its point with V or describe the field as PIC X(n).");
}

static bool analyse_number(const picture *p, bl_field *field) {
    bool is_edited = field->kind == BL_FIELD_EDITED_NUMBER;
    int digits = 0, scale = 0;
    if (p->length > BL_EDIT_SYMBOLS_MAX) return refuse_digits(p);
    if (!field->has_decimal_comma && seems_to_have_decimal_comma(p)) return refuse_decimal_comma(p);
    if (!read_number(p, is_edited, &digits, &scale)) {
        refuse(p, "does not describe a number");
        if (is_edited && p->seen['S'])
            return bl_fail_hint(p->error,
                                "With S the point is V and takes no byte, as in S9(5)V99. For a point "
                                "and sign that are printed, write -9(5).99.");
        return bl_fail_hint(p->error,
                            "Check the order of its symbols: S9(5)V99, 99PPP and $ZZ,ZZ9.99- are valid.");
    }
    if (digits + count_any(p->symbols, "P") > BL_DIGITS_MAX) return refuse_digits(p);
    field->size -= (uint32_t)count_any(p->symbols, "SVP");
    field->number = (bl_number_format){
        .digits = (uint8_t)digits, .scale = (int8_t)scale, .is_signed = has_any(p, "S+-CD")};
    return true;
}

bool bl_picture_analyse(bl_arena *arena, const bl_token *token, bl_field *field, bl_error *error) {
    picture p = {.token = token, .error = error};
    BL_TRY(expand(&p, field));
    if (p.seen['N'] && has_any(&p, "XA9SVPZ*$+-,.CD")) return refuse(&p, "mixes N with other symbols");
    bool is_text = has_any(&p, "XAN"), is_edited = has_any(&p, "Z*$+-,.B0/CD");
    if (is_text && has_any(&p, "SVPZ*$+-,.CD")) return refuse(&p, "mixes the symbols of text and of numbers");
    if (is_edited && p.length > BL_EDIT_SYMBOLS_MAX)
        return bl_fail_at(error, token->position,
                          "edited picture \"%.80s\" has more than the limit of %d symbols", token->text,
                          BL_EDIT_SYMBOLS_MAX);
    field->picture = token->text;
    field->size = (uint32_t)BL_MIN(p.length, UINT32_MAX);
    if (is_edited || !is_text) field->edit_symbols = bl_arena_text(arena, p.symbols);
    if (is_text) {
        field->kind = p.seen['N'] ? BL_FIELD_NATIONAL : is_edited ? BL_FIELD_EDITED_TEXT : BL_FIELD_TEXT;
        return true;
    }
    field->kind = is_edited ? BL_FIELD_EDITED_NUMBER : BL_FIELD_NUMBER;
    return analyse_number(&p, field);
}
