#include "engine/record/key.h"

#include <endian.h>
#include <string.h>

#include "engine/record/show.h"

typedef enum { TEXT, NARROW, WIDE_HIGH, WIDE_LOW } word_kind;

typedef struct bl_key_word {
    word_kind kind;
    const bl_field *field;
    uint32_t offset, size;
    uint64_t flip; /* All ones if descending. */
} key_word;

static const uint64_t SIGN_BIT = UINT64_C(1) << 63;

static bool is_number(const bl_field *field) {
    return field->kind == BL_FIELD_NUMBER;
}

/* Puts a group's children in its place. False if they are not a plain row of fields. */
static bool expand(bl_arena *arena, bl_key_parts *parts, size_t index) {
    const bl_key_part group = parts->items[index];
    bl_key_parts expanded = {0};
    for (size_t i = 0; i < parts->count; i++) {
        if (i != index) BL_PUSH(arena, expanded, parts->items[i]);
        for (size_t child = 0; i == index && child < group.field->children.count; child++) {
            const bl_field *field = group.field->children.items[child];
            if (field->occurs) return false;
            if (!field->redefines) BL_PUSH(arena, expanded, (bl_key_part){field, group.descending});
        }
    }
    bl_assert(expanded.count >= parts->count && expanded.items);
    *parts = expanded;
    return true;
}

static bool fields_meet(const bl_field *a, const bl_field *b) {
    if (is_number(a) || is_number(b))
        return is_number(a) && is_number(b) && a->number.scale == b->number.scale;
    return a->size == b->size;
}

static const char *describe(bl_arena *arena, const bl_key_part *part, const char *file) {
    const bl_field *field = part->field;
    return bl_arena_printf(arena, "\"%s\" of \"%s\" is %s%s, in %u bytes, %s", bl_field_name(field), file,
                           field->picture ? "PIC " : "a group", field->picture ? field->picture : "",
                           field->size, part->descending ? "descending" : "ascending");
}

/* Makes the `index`th parts of all keys comparable, opening groups where that helps. */
static bool align(bl_arena *arena, bl_key *keys, const char *const *names, size_t count, size_t index,
                  bl_error *error) {
    for (size_t other = 1; other < count; other++) {
        if (index == keys[other].parts.count) {
            bl_fail(error, BL_RC_CANNOT_START, "the key of \"%s\" is shorter than the key of \"%s\"",
                    names[other], names[0]);
            return bl_fail_hint(error, "Start it with a field for each field of that key.");
        }
        const bl_key_part a = keys[0].parts.items[index], b = keys[other].parts.items[index];
        if (a.descending == b.descending && fields_meet(a.field, b.field)) continue;
        const bool a_is_group = a.field->kind == BL_FIELD_GROUP, b_is_group = b.field->kind == BL_FIELD_GROUP;
        const size_t opened = a_is_group && (!b_is_group || a.field->size > b.field->size) ? 0 : other;
        if ((a_is_group || b_is_group) && expand(arena, &keys[opened].parts, index)) {
            other = 0;
            continue;
        }
        bl_fail(error, BL_RC_CANNOT_START, "the keys of \"%s\" and \"%s\" do not match", names[0],
                names[other]);
        bl_error_detail(error, "Field %s; field %s.", describe(arena, &a, names[0]),
                        describe(arena, &b, names[other]));
        return bl_fail_hint(error, "Match text with text of the same length, and a number with a number that "
                                   "has as many decimal places, both in the same order.");
    }
    return true;
}

static void add_words(bl_arena *arena, bl_key *key, bl_key_part part, bool is_wide) {
    const bl_field *field = part.field;
    key_word word = {is_wide ? WIDE_HIGH : NARROW, field, field->offset, field->size,
                     -(uint64_t)part.descending};
    if (is_number(field)) {
        BL_PUSH(arena, key->words, word);
        word.kind = WIDE_LOW;
        if (is_wide) BL_PUSH(arena, key->words, word);
        return;
    }
    for (uint32_t done = 0; done < field->size && key->words.count <= BL_KEY_WORDS_MAX; done += 8)
        BL_PUSH(arena, key->words,
                (key_word){TEXT, field, field->offset + done, BL_MIN(field->size - done, 8), word.flip});
}

static bool is_wide(const bl_key *key, size_t index) {
    const bl_field *field = key->parts.items[index].field;
    return is_number(field) && !bl_number_is_narrow(&field->number);
}

bool bl_keys_make(bl_arena *arena, const bl_encoding *encoding, const bl_key_parts *parts,
                  const char *const *names, size_t count, bl_key *keys, bl_error *error) {
    for (size_t i = 0; i < count; i++)
        keys[i] = (bl_key){.encoding = encoding, .parts = parts[i]};
    for (size_t index = 0; index < keys[0].parts.count; index++) {
        BL_TRY(align(arena, keys, names, count, index, error));
        bool any_is_wide = false;
        for (size_t i = 0; i < count; i++)
            any_is_wide |= is_wide(&keys[i], index);
        for (size_t i = 0; i < count; i++)
            add_words(arena, &keys[i], keys[i].parts.items[index], any_is_wide);
    }
    for (size_t i = 0; i < count; i++) {
        bl_key *key = &keys[i];
        key->match_parts = keys[0].parts.count;
        key->match_words = keys[0].words.count;
        for (size_t index = key->match_parts; index < key->parts.count; index++)
            add_words(arena, key, key->parts.items[index], is_wide(key, index));
        if (key->words.count <= BL_KEY_WORDS_MAX) continue;
        bl_fail(error, BL_RC_CANNOT_START, "the key of \"%s\" is longer than the limit of %d bytes", names[i],
                BL_KEY_WORDS_MAX * 8);
        return bl_fail_hint(error, "Each field counts as a multiple of 8 bytes: name a group for several.");
    }
    return true;
}

bool bl_key_overlaps(const bl_key *key, uint32_t offset, uint32_t size) {
    BL_EACH (part, key->parts) {
        if (offset < part->field->offset + part->field->size && part->field->offset < offset + size)
            return true;
    }
    return false;
}

/* A number filled with LOW-VALUES or HIGH-VALUES is a key below or above all others. */
static bool is_filled_with_extreme(const bl_field *field, const uint8_t *bytes) {
    return (bytes[0] == 0 || bytes[0] == 0xFF) && memcmp(bytes, bytes + 1, field->size - 1) == 0;
}

static bool read_word(const key_word *word, const uint8_t *record, uint64_t *value) {
    const uint8_t *bytes = record + word->offset;
    bl_int128 number = 0;
    bool is_valid = true;
    *value = 0;
    if (word->kind == TEXT) {
        memcpy(value, bytes, word->size);
        *value = be64toh(*value);
    } else if (bl_number_decode(&word->field->number, bytes, &number)) {
        *value = (uint64_t)(word->kind == WIDE_HIGH ? number >> 64 : number);
        if (word->kind != WIDE_LOW) *value ^= SIGN_BIT;
    } else {
        is_valid = is_filled_with_extreme(word->field, bytes);
        *value = bytes[0] == 0xFF ? UINT64_MAX : 0;
    }
    *value ^= word->flip;
    return is_valid;
}

const bl_field *bl_key_read(const bl_key *key, const uint8_t *record, bl_key_value *value) {
    const bl_field *invalid = NULL;
    for (size_t w = key->words.count; w-- > 0;)
        if (!read_word(&key->words.items[w], record, &value->words[w])) invalid = key->words.items[w].field;
    return invalid;
}

/* Turns decoded values into words. False if one of them was invalid. */
static bool order_values(uint64_t *words, size_t count, uint64_t flip) {
    uint64_t all_valid = SIGN_BIT;
#pragma omp simd reduction(& : all_valid)
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = words[i] ^ SIGN_BIT; /* 0 if invalid. */
        all_valid &= word | -word;
        words[i] = word ^ flip;
    }
    return all_valid != 0;
}

size_t bl_key_load(const bl_key *key, const bl_kernels *kernels, const uint8_t *records, size_t stride,
                   size_t count, uint64_t *words, size_t pitch) {
    size_t first_invalid = count;
    BL_EACH (word, key->words) {
        bool is_loaded = word->kind == TEXT;
        if (word->kind == TEXT)
            kernels->load_words(records + word->offset, word->size, word->flip, stride, count, words);
        if (word->kind == NARROW) {
            kernels->decode(&word->field->number, records + word->offset, stride, count, (int64_t *)words);
            is_loaded = order_values(words, count, word->flip);
        }
        for (size_t i = 0; !is_loaded && i < count; i++)
            if (!read_word(word, records + i * stride, &words[i])) first_invalid = BL_MIN(first_invalid, i);
        words += pitch;
    }
    return first_invalid;
}

bool bl_key_copy(const bl_key *from, const uint8_t *from_record, const bl_key *to, uint8_t *to_record) {
    for (size_t i = 0; i < to->parts.count; i++) {
        const bl_field *source = from->parts.items[i].field, *target = to->parts.items[i].field;
        const uint8_t *bytes = from_record + source->offset;
        bl_int128 number = 0;
        if (!is_number(target)) {
            memcpy(to_record + target->offset, bytes, target->size);
        } else if (bl_number_decode(&source->number, bytes, &number)) {
            const bl_range capacity = bl_number_capacity(&target->number);
            if (number < capacity.low || number > capacity.high) return false;
            bl_number_encode(&target->number, number, to_record + target->offset);
        } else {
            /* In a binary field these bytes would be an ordinary number, and so another key. */
            memset(to_record + target->offset, bytes[0], target->size);
            if (bl_number_decode(&target->number, to_record + target->offset, &number)) return false;
        }
    }
    return true;
}

void bl_key_show(bl_buffer *text, const bl_key *key, size_t part_count, const uint8_t *record) {
    for (size_t i = 0; i < part_count; i++) {
        const bl_field *field = key->parts.items[i].field;
        if (i > 0) bl_buffer_append_text(text, "/");
        if (is_number(field))
            bl_show_field(text, key->encoding, field, record + field->offset);
        else
            bl_show_text(text, key->encoding, record + field->offset, field->size);
    }
}
