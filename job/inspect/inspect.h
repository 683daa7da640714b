/* Finds the settings that read a file, by trying them on its start, and then counts what is invalid in all of
 * it. The result is only advice: nothing that runs a job uses it. */
#pragma once

#include "job/inspect/census.h"

typedef struct {
    const char *path;
    bl_settings given; /* These are not questioned. */
    /* Makes the file that has these settings, with its layout and types. */
    bool (*describe)(void *describer, const bl_settings *settings, bl_file *file, bl_error *error);
    void *describer;
} bl_inspecting;

typedef enum {
    BL_FITS,
    BL_FITS_WITH_FAULTS,
    BL_COMES_CLOSE, /* The reading is likely the intended one, but the file is damaged or the layout wrong. */
    BL_NOTHING_FITS,
} bl_verdict;

typedef struct {
    const char *subject, *text;
} bl_remark;

typedef BL_VECTOR(bl_remark) bl_remarks;

typedef struct {
    bl_verdict verdict;
    bl_settings settings;  /* Those given, and the others where they are not the default. */
    bl_remarks reasons;    /* Why each setting is as it is. */
    bl_remarks rivals;     /* Why other readings are not taken. */
    bl_remarks findings;   /* What happened to the file, and what to do. */
    bl_remarks code_pages; /* Where the text differs between them: how it reads in each. */
    bl_census census;      /* Empty if nothing fits. */
    bool is_sampled;       /* The census is only of the first records. */
} bl_inspection;

/* Fails only if the file, the layout or the given settings cannot be used at all. */
bool bl_inspect(bl_arena *arena, const bl_inspecting *inspecting, bl_inspection *result, bl_error *error);
