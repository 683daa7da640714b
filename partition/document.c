#include "partition/document.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/io/disk.h"

static json_t *seal(const json_t *body) {
    char *text = bl_allocated(json_dumps(body, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
    bl_checksum checksum = {0};
    bl_checksum_add(&checksum, text, strlen(text));
    free(text);
    return bl_json_checksum(checksum);
}

void bl_document_format(bl_buffer *text, bl_document_kind kind, json_t *body) {
    json_t *document = BL_PACK("{ss si sO so}", "bline", kind.name, "format", kind.format, "body", body,
                               "checksum", seal(body));
    char *json = bl_allocated(json_dumps(document, JSON_INDENT(1)));
    bl_buffer_printf(text, "%s\n", json);
    free(json);
    json_decref(document);
}

bool bl_document_write(const char *path, bl_document_kind kind, json_t *body, bool is_durable,
                       bl_error *error) {
    const int fd = bl_disk_open_private(path, false, error);
    BL_TRY(fd >= 0);
    if (kind.is_shared) (void)fchmod(fd, BL_SHARED_MODE);
    bl_buffer text = {0};
    bl_document_format(&text, kind, body);
    const bool ok = bl_disk_write(fd, path, 0, text.bytes, text.size, error);
    bl_buffer_free(&text);
    if (!ok) close(fd);
    if (ok && bl_disk_close(fd, path, is_durable, error)) return true;
    unlink(path); /* After a failed sync it would read as whole, yet never reach the disk. */
    return false;
}

static bl_document_state judge(const json_t *document, bl_document_kind kind) {
    if (strcmp(bl_json_text_of(document, "bline"), kind.name) != 0) return BL_DOCUMENT_DAMAGED;
    if (bl_json_count_of(document, "format") > (uint64_t)kind.format) return BL_DOCUMENT_NEWER;
    const json_t *body = json_object_get(document, "body");
    json_t *checksum = body ? seal(body) : NULL;
    const bool is_whole = json_equal(checksum, json_object_get(document, "checksum"));
    json_decref(checksum);
    return is_whole ? BL_DOCUMENT_WHOLE : BL_DOCUMENT_DAMAGED;
}

bool bl_document_read(const char *path, bl_document_kind kind, bl_document_state *state, json_t **body,
                      bl_error *error) {
    bl_buffer text = {0};
    bool exists = false;
    const bool ok = bl_disk_read(path, &exists, &text, &(bl_checksum){0}, error);
    json_t *document = ok && exists ? json_loadb(bl_buffer_text(&text), text.size, 0, NULL) : NULL;
    *state = exists ? judge(document, kind) : BL_DOCUMENT_MISSING;
    *body = *state == BL_DOCUMENT_WHOLE ? json_incref(json_object_get(document, "body")) : NULL;
    json_decref(document);
    bl_buffer_free(&text);
    return ok;
}

/* The length of the UTF-8 character that starts here, or 0. Jansson is the judge. */
static size_t character_bytes(const char *at) {
    for (size_t size = 1; size <= 4 && at[size - 1]; size++) {
        json_t *character = json_stringn(at, size);
        const bool is_valid = character;
        json_decref(character);
        if (is_valid) return size;
    }
    return 0;
}

static json_t *take_text(bl_buffer *text) {
    json_t *json = json_string(bl_buffer_text(text));
    bl_buffer_free(text);
    return json;
}

json_t *bl_json_text(const char *text) {
    json_t *json = text ? json_string(text) : json_null();
    if (json || !text) return json;
    bl_buffer valid = {0};
    for (size_t size = 0; *text; text += BL_MAX(size, 1)) {
        size = character_bytes(text);
        bl_buffer_append(&valid, size ? text : "\xEF\xBF\xBD", size ? size : 3);
    }
    return take_text(&valid);
}

json_t *bl_json_exact(const char *bytes) {
    bl_buffer text = {0};
    for (const uint8_t *byte = (const uint8_t *)bytes; *byte; byte++)
        bl_buffer_printf(&text, *byte < ' ' || *byte > '~' || *byte == '%' ? "%%%02X" : "%c", *byte);
    return take_text(&text);
}

const char *bl_json_exact_value(bl_arena *arena, const json_t *json) {
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    char *bytes = bl_arena_alloc(arena, strlen(text) + 1), *out = bytes;
    for (; *text; text++) {
        const bool is_escape = text[0] == '%' && text[1] && text[2];
        *out++ = (char)(is_escape ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
        if (is_escape) text += 2;
    }
    return bytes;
}

json_t *bl_json_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

uint64_t bl_json_count_value(const json_t *json) {
    return (uint64_t)json_integer_value(json);
}

json_t *bl_json_checksum(bl_checksum checksum) {
    return json_sprintf("%016" PRIx64 "/%" PRIu64, checksum.crc, checksum.bytes);
}

bl_checksum bl_json_checksum_value(const json_t *json) {
    char *rest = NULL;
    const uint64_t crc = strtoull(json_is_string(json) ? json_string_value(json) : "", &rest, 16);
    return (bl_checksum){crc, strtoull(rest + (*rest == '/'), NULL, 10)};
}

const char *bl_json_text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t bl_json_count_of(const json_t *object, const char *key) {
    return bl_json_count_value(json_object_get(object, key));
}

bool bl_json_is_true(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

json_t *bl_json_amount(const mpz_t units, int scale) {
    bl_buffer text = {0};
    bl_big_format(&text, units, scale);
    json_t *json = json_string(bl_buffer_text(&text));
    bl_buffer_free(&text);
    return json;
}
