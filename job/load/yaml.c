#include "job/load/yaml.h"

#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "job/load/yaml_text.h"

/* An alias counts as all that it repeats, so these bound every walk over the tree. Names are found by
 * searching a map or the anchors from the start, which is quick only while they are few. */
enum { DEPTH_MAX = 32, ANCHORS_MAX = 1000, ALIASES_MAX = 1000, ENTRIES_MAX = 1000, NODES_MAX = 100000 };

typedef struct {
    size_t nodes, text_bytes;
} weight;

typedef struct {
    const char *name;
    const bl_yaml *node;
    weight weight;
} anchor;

typedef struct {
    bl_arena *arena;
    const bl_yaml_text *text;
    yaml_parser_t parser;
    yaml_event_t event;
    BL_VECTOR(anchor) anchors;
    size_t alias_count;
    weight weight; /* Of all that has been read. */
    bl_error *error;
} reader;

static bool advance(reader *r) {
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event)) return true;
    bl_yaml_report_syntax(r->text, &r->parser, r->error);
    return false;
}

static bl_position here(const reader *r) {
    return bl_yaml_position(r->text, r->event.start_mark);
}

static bool add_weight(reader *r, weight more) {
    r->weight = (weight){r->weight.nodes + more.nodes, r->weight.text_bytes + more.text_bytes};
    if (r->weight.nodes > NODES_MAX)
        bl_fail_at(r->error, here(r), "this file has more than the limit of %d keys and values", NODES_MAX);
    else if (r->weight.text_bytes > BL_SOURCE_BYTES_MAX)
        bl_fail_at(r->error, here(r), "this file has more than the limit of %d MB of text",
                   BL_SOURCE_BYTES_MAX >> 20);
    else
        return true;
    if (r->alias_count > 0) bl_error_detail(r->error, "Each alias counts as all that it repeats.");
    return false;
}

static bool read_alias(reader *r, const bl_yaml **node) {
    const char *name = (const char *)r->event.data.alias.anchor;
    if (++r->alias_count > ALIASES_MAX)
        return bl_fail_at(r->error, here(r), "this file has more than the limit of %d aliases", ALIASES_MAX);
    bl_suggestion suggestion = {.wanted = name};
    for (size_t i = r->anchors.count; i-- > 0;) {
        *node = r->anchors.items[i].node;
        if (strcmp(r->anchors.items[i].name, name) == 0) return add_weight(r, r->anchors.items[i].weight);
    }
    BL_EACH (known, r->anchors)
        bl_suggest_offer(&suggestion, known->name);
    bl_fail_at(r->error, here(r), "no anchor \"&%s\" is complete before this alias", name);
    bl_suggest_hint(&suggestion, r->error);
    return bl_fail_hint(r->error, "Put quotes around text that starts with *.");
}

/* YAML takes these for part of the value, so a path or a parameter would change in silence. */
static bool refuse_typography(reader *r, const char *text) {
    static const char *const marks[] = {BL_NO_BREAK_SPACE, "\u2018", "\u2019", "\u201C", "\u201D", "\u201E"};
    const size_t size = strlen(text);
    for (size_t i = 0; i < BL_COUNT(marks); i++) {
        const size_t mark_size = strlen(marks[i]);
        const bool starts = strncmp(text, marks[i], mark_size) == 0;
        if (!starts && !(i == 0 && size > mark_size && strcmp(text + size - mark_size, marks[i]) == 0))
            continue;
        bl_fail_at(r->error, here(r), "this text %s with a %s", starts ? "starts" : "ends",
                   i == 0 ? "no-break space" : "curly quote");
        return bl_fail_hint(r->error, "Retype it. If it is meant, put straight quotes around the text.");
    }
    return true;
}

static bool read_scalar(reader *r, bl_yaml *node, const char *anchor_name) {
    const char *text = (const char *)r->event.data.scalar.value;
    if (strlen(text) != r->event.data.scalar.length)
        return bl_fail_at(r->error, here(r), "this text holds a NUL character");
    bl_yaml_span *span = BL_NEW(r->arena, bl_yaml_span);
    *span = (bl_yaml_span){r->text, r->event.start_mark, r->event.end_mark, r->event.data.scalar.style};
    if (span->style == YAML_PLAIN_SCALAR_STYLE) BL_TRY(refuse_typography(r, text));
    if (anchor_name) span->start.column += 1 + strlen(anchor_name);
    bool is_null = !*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0;
    node->kind = is_null && span->style == YAML_PLAIN_SCALAR_STYLE ? BL_YAML_NOTHING : BL_YAML_TEXT;
    node->text = bl_arena_text(r->arena, text);
    node->span = span;
    return true;
}

static bool is_new_key(const bl_yaml *map, const bl_yaml *key, bl_error *error) {
    BL_TRY(bl_yaml_expect(key, BL_YAML_TEXT, "a key", error));
    BL_EACH (entry, map->entries) {
        const bl_yaml *other = entry->key;
        if (strcasecmp(other->text, key->text) != 0) continue;
        if (strcmp(other->text, key->text) == 0)
            bl_fail_at(error, key->position, "\"%s\" is given twice", key->text);
        else
            bl_fail_at(error, key->position, "\"%s\" and \"%s\" differ only in case", key->text, other->text);
        bl_error_detail(error, "The other is in line %u.", other->position.line);
        return bl_fail_hint(error, "Remove or rename one of them.");
    }
    return true;
}

static bool read_node(reader *r, size_t depth, const bl_yaml **result);

static bool read_entries(reader *r, size_t depth, bl_yaml *node) {
    if (depth == DEPTH_MAX)
        return bl_fail_at(r->error, here(r), "lists and maps nest deeper than the limit of %d", DEPTH_MAX);
    node->kind = r->event.type == YAML_MAPPING_START_EVENT ? BL_YAML_MAP : BL_YAML_LIST;
    for (;;) {
        BL_TRY(advance(r));
        if (r->event.type == YAML_MAPPING_END_EVENT || r->event.type == YAML_SEQUENCE_END_EVENT) return true;
        if (node->entries.count == ENTRIES_MAX)
            return bl_fail_at(r->error, here(r), "this list or map has more than the limit of %d entries",
                              ENTRIES_MAX);
        bl_yaml_entry entry = {0};
        if (node->kind == BL_YAML_MAP)
            BL_TRY(read_node(r, depth + 1, &entry.key) && is_new_key(node, entry.key, r->error) &&
                   advance(r));
        BL_TRY(read_node(r, depth + 1, &entry.value));
        BL_PUSH(r->arena, node->entries, entry);
    }
}

/* Starts on the node's first event and ends on its last. */
static bool read_node(reader *r, size_t depth, const bl_yaml **result) {
    if (r->event.type == YAML_ALIAS_EVENT) return read_alias(r, result);
    const weight before = r->weight;
    const bool is_scalar = r->event.type == YAML_SCALAR_EVENT;
    BL_TRY(add_weight(r, (weight){1, is_scalar ? r->event.data.scalar.length : 0}));
    /* The events that start a scalar, a list and a map all begin with these two members. */
    const char *name = (const char *)r->event.data.scalar.anchor,
               *tag = (const char *)r->event.data.scalar.tag;
    if (tag) {
        bl_fail_at(r->error, here(r), "job files do not use YAML tags");
        return bl_fail_hint(r->error, "Put quotes around text that starts with !.");
    }
    if (name) name = bl_arena_text(r->arena, name);
    bl_yaml *node = BL_NEW(r->arena, bl_yaml);
    node->position = here(r);
    BL_TRY(is_scalar ? read_scalar(r, node, name) : read_entries(r, depth, node));
    *result = node;
    if (!name) return true;
    if (r->anchors.count == ANCHORS_MAX)
        return bl_fail_at(r->error, node->position, "this file has more than the limit of %d anchors",
                          ANCHORS_MAX);
    const weight own = {r->weight.nodes - before.nodes, r->weight.text_bytes - before.text_bytes};
    BL_PUSH(r->arena, r->anchors, (anchor){name, node, own});
    return true;
}

static bool read_stream(reader *r, const bl_yaml **root) {
    BL_TRY(advance(r)); /* The stream starts. */
    for (;;) {
        BL_TRY(advance(r));
        if (r->event.type == YAML_STREAM_END_EVENT) break;
        const bl_position start = here(r);
        const bl_yaml *node = NULL;
        BL_TRY(advance(r) && read_node(r, 0, &node) && advance(r));
        if (node->kind == BL_YAML_NOTHING) continue;
        if (*root) {
            bl_fail_at(r->error, start, "a second YAML document starts here");
            return bl_fail_hint(r->error, "A file holds one job. Remove the \"---\", or split the file.");
        }
        *root = node;
    }
    if (*root) return true;
    bl_fail_at(r->error, bl_yaml_position(r->text, (yaml_mark_t){0}), "the job file is empty");
    return bl_fail_hint(r->error, "A job needs \"job\", \"files\" and \"steps\".");
}

const bl_yaml *bl_yaml_parse(bl_arena *arena, const bl_source *source, bl_error *error) {
    reader r = {.arena = arena, .text = bl_yaml_text_split(arena, source), .error = error};
    bl_allocated(yaml_parser_initialize(&r.parser) ? &r.parser : NULL);
    yaml_parser_set_encoding(&r.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)source->text, source->size);
    const bl_yaml *root = NULL;
    bool ok = read_stream(&r, &root);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return ok ? root : NULL;
}

const bl_yaml_entry *bl_yaml_find(const bl_yaml *map, const char *key) {
    BL_EACH (entry, map->entries)
        if (strcmp(entry->key->text, key) == 0) return entry;
    return NULL;
}

const bl_yaml *bl_yaml_get(const bl_yaml *map, const char *key) {
    const bl_yaml_entry *entry = bl_yaml_find(map, key);
    return entry && entry->value->kind != BL_YAML_NOTHING ? entry->value : NULL;
}

const bl_yaml *bl_yaml_require(const bl_yaml *map, const char *key, const char *what, bl_error *error) {
    const bl_yaml *value = bl_yaml_get(map, key);
    if (value) return value;
    const bl_yaml_entry *entry = bl_yaml_find(map, key);
    if (entry)
        bl_fail_at(error, entry->key->position, "\"%s\" has no value", key);
    else
        bl_fail_at(error, map->position, "%s needs \"%s\"", what, key);
    return NULL;
}

bl_yaml_entries bl_yaml_items(bl_arena *arena, const bl_yaml *node) {
    if (node && node->kind == BL_YAML_LIST) return node->entries;
    bl_yaml_entries items = {0};
    if (node) BL_PUSH(arena, items, (bl_yaml_entry){.value = node});
    return items;
}

bool bl_yaml_expect(const bl_yaml *node, bl_yaml_kind kind, const char *what, bl_error *error) {
    static const char *const names[] = {"empty", "a single value", "a list", "a map of keys and values"};
    if (node->kind == kind) return true;
    bl_fail_at(error, node->position, "%s must be %s, but is %s", what, names[kind], names[node->kind]);
    if (kind == BL_YAML_LIST) return bl_fail_hint(error, "Start each item with \"- \".");
    if (kind == BL_YAML_MAP && node->kind == BL_YAML_LIST)
        return bl_fail_hint(error, "Write \"key: value\" lines, without \"- \".");
    if (kind == BL_YAML_MAP)
        return bl_fail_hint(error, "Write \"key: value\", with a space after the colon.");
    if (node->kind == BL_YAML_MAP)
        return bl_fail_hint(error, "Text that holds \": \" needs quotes, or for rules a | after their key.");
    return false;
}

bool bl_yaml_is_among(const char *name, const char *const *names) {
    for (; names && *names; names++)
        if (strcmp(*names, name) == 0) return true;
    return false;
}

bool bl_yaml_expect_keys(const bl_yaml *node, const char *what, const char *const *keys,
                         const char *const *unsupported, bl_error *error) {
    BL_TRY(bl_yaml_expect(node, BL_YAML_MAP, what, error));
    BL_EACH (entry, node->entries) {
        const bl_yaml *key = entry->key;
        if (bl_yaml_is_among(key->text, keys)) continue;
        if (bl_yaml_is_among(key->text, unsupported))
            return bl_fail_at(error, key->position, "\"%s\" is not supported in this version", key->text);
        bl_fail_at(error, key->position, "unknown key \"%s\" in %s", key->text, what);
        if (strchr(key->text, ':')) return bl_fail_hint(error, "Put a space after the colon.");
        if (strcmp(key->text, "<<") == 0)
            return bl_fail_hint(error,
                                "Maps are not merged. A file copies another's settings with \"like\".");
        bl_suggestion suggestion = {.wanted = key->text};
        for (const char *const *name = keys; *name; name++)
            bl_suggest_offer(&suggestion, *name);
        return bl_suggest_hint(&suggestion, error);
    }
    return true;
}
