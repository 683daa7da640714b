/* How `bline view` lays records out: as the rows of a table, or each down the page. */
#pragma once

#include "job/view/browse.h"

typedef enum { CLI_FORM_UNDECIDED, CLI_FORM_TABLE, CLI_FORM_LIST } cli_form;

/* Start with the first five. */
typedef struct {
    const bl_file *file;
    bl_cells cells;
    bool are_chosen; /* The cells are not simply all of them. */
    bool shows_hex;
    cli_form form;

    /* Records wait here until a page is full, since its widest values set the columns. */
    bl_arena arena;
    BL_VECTOR(bl_shown_record) records;
    uint64_t printed;
} cli_pages;

/* Takes a cli_pages, as the `show` of a bl_browsing. */
bool cli_pages_add(void *pages, const bl_shown_record *record);
void cli_pages_flush(cli_pages *pages);
