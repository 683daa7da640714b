/* What the parts of an inspection share. */
#pragma once

#include "job/inspect/evidence.h"
#include "job/inspect/inspect.h"

/* The layout as one encoding and dialect lay it out, in a fixed file of its own length. */
typedef struct {
    bl_settings settings;
    bl_file file;
    bl_review review;
    bool is_usual; /* The dialect is the encoding's default. */
} bl_basis;

/* One reading, and how the start of the file took it. */
typedef struct {
    const bl_basis *basis;
    bl_settings settings;
    bl_file file;
    bl_evidence evidence;
    bl_evidence untranslated; /* With packed and binary fields taken back from ASCII to EBCDIC. */
    const uint8_t *records;   /* Those judged. */
    const char *fault;        /* Why it could not go on, or NULL. */
    bool is_usable;           /* False if the settings do not go together, which the fault then says. */
    uint32_t line_end_bytes;  /* That end each fixed record. */
    double score;
} bl_trial;

typedef struct {
    bl_arena *arena;
    const bl_inspecting *inspecting;
    bl_inspection *result;
    bl_error *error;

    bl_settings given; /* With the compression that was found. */
    bl_input source;   /* The file as records of one byte, unpacked as far as trials need. */
    bl_buffer head;    /* Its first bytes. */
    const char *sample_path;
    uint32_t period; /* After so many bytes the file's pattern clearly repeats; or 0. */

    BL_VECTOR(const bl_basis *) bases;
    BL_VECTOR(const bl_trial *) trials;
    const bl_trial *best;
} bl_inspector;

BL_PRINTF(4)
void bl_remark_add(const bl_inspector *inspector, bl_remarks *remarks, const char *subject,
                   const char *format, ...);
/* An error's text, with the file's own path for the sample's. */
const char *bl_inspector_quote(const bl_inspector *inspector, const char *text);
/* Whether the bytes that trials see are all of the file. */
BL_INLINE bool bl_inspector_knows_size(const bl_inspector *inspector) {
    return !inspector->source.is_partial;
}

/* readings.c */

const bl_basis *bl_basis_make(const bl_inspector *inspector, bl_settings settings, bl_error *error);
/* Gives the basis other settings for its framing. It is read from the sample, unless it `is_whole`. */
bool bl_reading_make(const bl_inspector *inspector, const bl_basis *basis, bl_settings settings,
                     bool is_whole, bl_file *file, bl_error *error);
bl_review bl_reading_review(const bl_basis *basis, const bl_file *file);
/* As bl_intake_open. Where records vary and no length was given, it lengthens `file` until they fit. */
bool bl_reading_open(const bl_inspector *inspector, bl_file *file, uint64_t records_wanted, bl_input *input,
                     bl_error *error);

/* trials.c: sets `bases`, `trials` and `best`. */
bool bl_inspector_try_readings(bl_inspector *inspector);
bool bl_trial_is_plausible(const bl_trial *trial);

/* period.c: the distance at which kinds of bytes repeat best, or 0. */
uint32_t bl_find_period(const bl_buffer *bytes, uint32_t longest, bool *is_clear);

/* reasons.c */
void bl_inspector_give_reasons(const bl_inspector *inspector);
void bl_inspector_list_rivals(const bl_inspector *inspector);

/* numerals.c: chooses the overpunch and the floats, and returns the reasons. */
bl_remarks bl_inspector_choose_numerals(const bl_inspector *inspector);

/* code_pages.c: the bytes for the census to count, or NULL; and the choice that follows from it. */
const bool *bl_inspector_telling_bytes(const bl_inspector *inspector);
void bl_inspector_choose_code_page(const bl_inspector *inspector);

/* accidents.c: looks for what would make every reading wrong. True if it found that. */
bool bl_inspector_find_damage(bl_inspector *inspector);
/* After the census: what would explain its faults. */
bool bl_inspector_explain_faults(const bl_inspector *inspector, const bl_input *input);
