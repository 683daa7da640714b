/* EBCDIC pages agree on letters and digits, so only a few bytes can tell them apart, and only a person can be
 * sure which of their meanings is right. */
#include "engine/record/show.h"
#include "job/inspect/inspector.h"

enum { CHARACTERS_SHOWN = 12, EXAMPLE_BYTES = 40 };

static const char *const PAGES[] = {"cp037", "cp1047", "cp1140", "cp500", "cp273"};

/* Leaves out any that this system lacks. Returns how many there are. */
static size_t open_pages(bl_arena *arena, const bl_encoding **pages) {
    size_t count = 0;
    for (size_t i = 0; i < BL_COUNT(PAGES); i++)
        if ((pages[count] = bl_encoding_open(arena, PAGES[i], &(bl_error){0}))) count++;
    return count;
}

static bool is_ebcdic(const bl_inspector *inspector) {
    return inspector->best->file.layout->convention.encoding->is_ebcdic;
}

const bool *bl_inspector_telling_bytes(const bl_inspector *inspector) {
    if (inspector->given.texts[BL_SET_ENCODING] || inspector->best->file.format->is_text) return NULL;
    bool *is_telling = BL_NEW_ARRAY(inspector->arena, bool, 256);
    const bl_encoding *pages[BL_COUNT(PAGES)];
    const size_t count = is_ebcdic(inspector) ? open_pages(inspector->arena, pages) : 0;
    for (size_t byte = 0; byte < BL_HIGH_VALUE; byte++) {
        is_telling[byte] = count == 0 && byte >= 128;
        for (size_t i = 1; i < count; i++)
            is_telling[byte] |= pages[i]->to_unicode[byte] != pages[0]->to_unicode[byte];
    }
    return is_telling;
}

static uint64_t letters_within_words(const bl_telling_bytes *telling, const bl_encoding *page) {
    uint64_t count = 0;
    for (size_t byte = 0; byte < 256; byte++)
        if (page->to_unicode[byte] >= 0xC0 && page->to_unicode[byte] <= 0xFF)
            count += telling->within_words[byte];
    return count;
}

/* The commonest telling bytes in hex, or in a page, and then the example. */
static void add_row(const bl_inspector *inspector, const bl_encoding *page) {
    const bl_census *census = &inspector->result->census;
    bl_telling_bytes left = census->telling;
    bl_buffer text = {0};
    for (size_t shown = 0; shown < CHARACTERS_SHOWN; shown++) {
        uint8_t commonest = 0;
        for (size_t byte = 0; byte < 256; byte++)
            if (left.counts[byte] > left.counts[commonest]) commonest = (uint8_t)byte;
        if (left.counts[commonest] == 0) break;
        left.counts[commonest] = 0;
        if (page)
            bl_encoding_show(page, &commonest, 1, &text);
        else
            bl_show_hex_digits(&text, &commonest, 1);
        bl_buffer_append_text(&text, page ? "   " : "  ");
    }
    if (page)
        bl_show_characters(&text, page, census->telling_text, BL_MIN(census->telling_size, EXAMPLE_BYTES));
    else
        bl_buffer_append_text(&text, "For example");
    bl_remark_add(inspector, &inspector->result->code_pages, page ? page->name : "Byte", "%s",
                  bl_buffer_text(&text));
    bl_buffer_free(&text);
}

static void choose_ebcdic_page(const bl_inspector *inspector) {
    bl_inspection *result = inspector->result;
    const bl_telling_bytes *telling = &result->census.telling;
    const bl_encoding *pages[BL_COUNT(PAGES)];
    const size_t count = open_pages(inspector->arena, pages);
    bl_assert(count > 0);
    const bl_encoding *best = pages[0];
    add_row(inspector, NULL);
    for (size_t i = 0; i < count; i++) {
        add_row(inspector, pages[i]);
        if (letters_within_words(telling, pages[i]) > 2 * letters_within_words(telling, best))
            best = pages[i];
    }
    result->settings.texts[BL_SET_ENCODING] = best->name;
    bl_remark_add(inspector, &result->reasons, "Code page", "%s, %s. Check the characters below", best->name,
                  best == pages[0] ? "only because it is the commonest"
                                   : "likely: it has letters where others have symbols within words");
}

static void advise_on_ascii(const bl_inspector *inspector) {
    bl_inspection *result = inspector->result;
    const bl_census *census = &result->census;
    uint64_t starts = 0;
    for (size_t byte = 0xC0; byte < 256; byte++)
        starts += census->telling.counts[byte];
    const bool is_utf8 = 2 * census->telling.utf8_pairs > starts;
    bl_remark_add(
        inspector, &result->reasons, "Code page", "%s",
        is_utf8
            ? "none: the text has UTF-8 characters, which ascii carries unchanged"
            : "unknown: the text has bytes past 127. If they are letters, name their page, such as cp1252");
    if (is_utf8 && census->longest > inspector->best->file.layout->root->size &&
        census->shortest < census->longest)
        bl_remark_add(
            inspector, &result->findings, "UTF-8",
            "Records are longer than the layout, and have characters of several bytes, which move the "
            "fields after them. Convert the file, as with: iconv -f UTF-8 -t cp1252");
}

void bl_inspector_choose_code_page(const bl_inspector *inspector) {
    bl_inspection *result = inspector->result;
    if (result->census.telling_text)
        (is_ebcdic(inspector) ? choose_ebcdic_page : advise_on_ascii)(inspector);
    else if (is_ebcdic(inspector) && !inspector->given.texts[BL_SET_ENCODING])
        bl_remark_add(
            inspector, &result->reasons, "Code page",
            "cp037, but the data cannot tell: its text reads the same in cp1047, cp1140, cp500 and cp273");
}
