/* Makes and opens the file under the settings that are to be tried. */
#include "job/inspect/inspector.h"
#include "partition/intake.h"

enum { STORED_BYTES_MAX = 65535 }; /* That a prefix of two bytes can count. */

const bl_basis *bl_basis_make(const bl_inspector *inspector, bl_settings settings, bl_error *error) {
    bl_basis *basis = BL_NEW(inspector->arena, bl_basis);
    basis->settings = settings;
    settings.texts[BL_SET_FORMAT] = settings.texts[BL_SET_LENGTH] = settings.texts[BL_SET_LINE_END] = NULL;
    settings.texts[BL_SET_DEPENDING] = "full";
    const bl_inspecting *inspecting = inspector->inspecting;
    if (!inspecting->describe(inspecting->describer, &settings, &basis->file, error)) return NULL;
    basis->review = bl_review_make(inspector->arena, &basis->file);
    const bl_convention *convention = &basis->file.layout->convention;
    basis->is_usual = convention->encoding->is_ebcdic == (convention->dialect == BL_DIALECT_IBM);
    return basis;
}

bool bl_reading_make(const bl_inspector *inspector, const bl_basis *basis, bl_settings settings,
                     bool is_whole, bl_file *file, bl_error *error) {
    const char *path = inspector->inspecting->path;
    const bool is_sample = !is_whole || bl_rereadable_bytes(path) == 0;
    if (is_sample) settings.texts[BL_SET_COMPRESSION] = "none";
    *file = (bl_file){path, is_sample ? inspector->sample_path : path, .layout = basis->file.layout};
    BL_TRY(bl_settings_apply(&settings, file, &(bl_setting){0}, error));
    file->shape.types = basis->file.shape.types;
    file->shape.holds = basis->file.shape.holds;
    return bl_file_finish(inspector->arena, file, error);
}

bl_review bl_reading_review(const bl_basis *basis, const bl_file *file) {
    bl_review review = basis->review;
    review.file = file;
    return review;
}

static bool open_at_length(bl_file *file, uint32_t length, uint64_t records_wanted, bl_input *input,
                           bl_error *error) {
    bl_input_close(input);
    file->stride = file->stride - file->length + length;
    file->length = length;
    const bl_intake intake = {
        .threads = records_wanted ? 1 : 0, .records_wanted = records_wanted, .is_trial = true};
    return bl_intake_open(input, file, intake, error);
}

bool bl_reading_open(const bl_inspector *inspector, bl_file *file, uint64_t records_wanted, bl_input *input,
                     bl_error *error) {
    uint32_t length = file->length;
    *input = (bl_input){0};
    if (open_at_length(file, length, records_wanted, input, error)) return true;
    BL_TRY(file->format->keeps_lengths && !inspector->given.texts[BL_SET_LENGTH] &&
           length < STORED_BYTES_MAX);
    const uint64_t before = input->records;
    const bool fits = open_at_length(file, STORED_BYTES_MAX, records_wanted, input, error);
    const uint64_t most = input->records;
    if (most == before) return open_at_length(file, length, records_wanted, input, error);
    /* Every record takes the full length in memory, so that should be no more than it must. */
    for (;;) {
        length = BL_MIN(2 * length, STORED_BYTES_MAX);
        const bool is_open = open_at_length(file, length, records_wanted, input, error);
        if (is_open || length == STORED_BYTES_MAX || (!fits && input->records == most)) return is_open;
    }
}
