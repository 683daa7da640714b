/* Parameters, and the values that they are filled into. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "engine/base/suggest.h"
#include "engine/record/tokens.h"
#include "job/load/loader.h"

/* Defaults may use other parameters, so without a limit each could double the one before. */
enum { VALUE_BYTES_MAX = PATH_MAX };

typedef struct {
    const char *text;
    bool is_from_command_line; /* Its first character is. */
} expansion;

bool bl_load_check_word(bl_loader *loader, const bl_yaml *name, const char *what) {
    bl_tokens tokens;
    const bl_source source = {name->text, strlen(name->text), name->position};
    if (bl_tokenize(loader->arena, &source, &tokens, loader->error) && tokens.next->kind == BL_TOKEN_WORD &&
        tokens.next->size == source.size)
        return true;
    bl_fail_at(loader->error, name->position, "\"%s\" cannot be the name of a %s", name->text, what);
    return bl_fail_hint(loader->error, "Use a COBOL word: up to %d letters and digits, with - or _ inside.",
                        BL_WORD_LENGTH_MAX);
}

/* Errors have no position. */
static bool find_parameter(const bl_loader *loader, const char *name, size_t *index) {
    const bl_parameters *parameters = &loader->job->parameters;
    if (bl_choose("parameter", name, loader->parameter_names.items, parameters->count, index, loader->error))
        return true;
    return parameters->count == 0 && bl_fail_hint(loader->error, "The job declares no \"parameters\".");
}

static bool expand_into(bl_loader *loader, const char *at, bl_buffer *text, bool *is_from_command_line) {
    const char *const start = at;
    while (*at && text->size <= VALUE_BYTES_MAX && at - start < VALUE_BYTES_MAX) {
        if (strncmp(at, "$${", 3) == 0) {
            bl_buffer_append_text(text, "${");
            at += 3;
        } else if (strncmp(at, "${", 2) == 0) {
            const char *end = strchr(at, '}');
            if (!end) return bl_fail(loader->error, BL_RC_CANNOT_START, "this \"${\" has no closing \"}\"");
            size_t index = 0;
            BL_TRY(
                find_parameter(loader, bl_arena_copy(loader->arena, at + 2, (size_t)(end - at) - 2), &index));
            const bl_parameter *parameter = &loader->job->parameters.items[index];
            if (index >= loader->is_from_command_line.count) {
                bl_fail(loader->error, BL_RC_CANNOT_START, "parameter \"%s\" has no value yet",
                        parameter->name);
                return bl_fail_hint(loader->error, "A default can use only the parameters above it.");
            }
            if (text->size == 0 && *parameter->text)
                *is_from_command_line = loader->is_from_command_line.items[index];
            bl_buffer_append_text(text, parameter->text);
            at = end + 1;
        } else {
            bl_buffer_append(text, at++, 1);
        }
    }
    return (!*at && text->size <= VALUE_BYTES_MAX) ||
           bl_fail(loader->error, BL_RC_CANNOT_START, "this value is longer than the limit of %d bytes",
                   VALUE_BYTES_MAX);
}

static bool expand(bl_loader *loader, const bl_yaml *node, const char *what, expansion *value) {
    BL_TRY(bl_yaml_expect(node, BL_YAML_TEXT, what, loader->error));
    bl_buffer text = {0};
    *value = (expansion){0};
    bool ok = expand_into(loader, node->text, &text, &value->is_from_command_line);
    value->text = bl_arena_copy(loader->arena, text.bytes, text.size);
    bl_buffer_free(&text);
    return ok || bl_load_blame(loader, node->position);
}

static bool expand_to_something(bl_loader *loader, const bl_yaml *node, const char *what, expansion *value) {
    BL_TRY(expand(loader, node, what, value));
    return *value->text || bl_fail_at(loader->error, node->position, "%s is empty", what);
}

bool bl_load_text(bl_loader *loader, const bl_yaml *node, const char *what, const char **text) {
    expansion value;
    BL_TRY(expand_to_something(loader, node, what, &value));
    *text = value.text;
    return true;
}

/* Missing folders are made, so an output with such a path would land where nobody looks for it. */
static const char *foreign_path_hint(const char *path) {
    if (strchr(path, '\\')) return "Separate folders with /, not \\.";
    for (const char *c = path; *c; c++)
        if (iscntrl((unsigned char)*c))
            return "It holds a control character. Between double quotes, \\n and \\t are such characters: "
                   "separate folders with /, not \\.";
    if (*path == '~' || *path == '$')
        return "Only a shell expands ~ and $NAME. Write the path out, or use a parameter as ${name}. For a "
               "name "
               "that does start so, put ./ before it.";
    return NULL;
}

bool bl_load_path(bl_loader *loader, const bl_yaml *node, const char *what, const char **path) {
    expansion value;
    BL_TRY(expand_to_something(loader, node, what, &value));
    if (value.text[strlen(value.text) - 1] == '/')
        return bl_fail_at(loader->error, node->position, "\"%s\" names a folder, not a file", value.text);
    const char *hint = foreign_path_hint(value.text);
    if (hint) {
        bl_fail_at(loader->error, node->position, "cannot use the path \"%s\"", value.text);
        return bl_fail_hint(loader->error, "%s", hint);
    }
    *path = bl_path_beside(loader->arena, value.is_from_command_line ? "" : loader->job->path, value.text);
    /* "-" is a standard stream wherever the job is, and "./-" a file. */
    if (strcmp(value.text, "-") == 0 || strcmp(*path, "-") == 0) *path = value.text;
    return true;
}

bool bl_load_cobol(bl_loader *loader, const bl_yaml *node, const char *what, bl_source *source) {
    if (!node) return true;
    BL_TRY(bl_yaml_expect(node, BL_YAML_TEXT, what, loader->error));
    BL_TRY(bl_yaml_source(loader->arena, node, source, loader->error));
    const char *pasted = strstr(source->text, "${");
    if (!pasted) return true;
    bl_position position = source->start;
    for (const char *at = source->text; at < pasted; at++) {
        position.line += *at == '\n';
        position.column = *at == '\n' ? source->start.column : position.column + 1;
    }
    bl_fail_at(loader->error, position, "parameters are not pasted into %s", what);
    return bl_fail_hint(
        loader->error,
        "Rules and checks use a parameter by name, as a value: write %.*s, without ${ } or quotes.",
        (int)strcspn(pasted + 2, "} \n"), pasted + 2);
}

static bool apply_setting(bl_loader *loader, const char *setting) {
    const char *equals = strchr(setting, '=');
    if (!equals || equals == setting) {
        bl_fail(loader->error, BL_RC_CANNOT_START, "--set needs a name and a value, not \"%s\"", setting);
        return bl_fail_hint(loader->error, "Write --set name=value, without spaces around the =.");
    }
    size_t index = 0;
    if (!find_parameter(loader, bl_arena_copy(loader->arena, setting, (size_t)(equals - setting)), &index)) {
        bl_error_detail(loader->error, "It is given with --set, but \"%s\" does not declare it.",
                        loader->job->path);
        return false;
    }
    loader->job->parameters.items[index].text = bl_arena_text(loader->arena, equals + 1);
    return true;
}

static bool take_default(bl_loader *loader, const bl_yaml_entry *entry, expansion *value) {
    if (entry->value->kind != BL_YAML_NOTHING) return expand(loader, entry->value, "a default", value);
    bl_fail_at(loader->error, entry->key->position, "parameter \"%s\" has no default and is not set",
               entry->key->text);
    return bl_fail_hint(loader->error, "Add --set %s=VALUE to the command.", entry->key->text);
}

bool bl_load_parameters(bl_loader *loader, const bl_yaml *section, const char *const *settings,
                        size_t setting_count) {
    bl_parameters *parameters = &loader->job->parameters;
    if (section) BL_TRY(bl_yaml_expect(section, BL_YAML_MAP, "\"parameters\"", loader->error));
    const bl_yaml_entries entries = section ? section->entries : (bl_yaml_entries){0};
    BL_EACH (entry, entries) {
        BL_TRY(bl_load_check_word(loader, entry->key, "parameter"));
        BL_PUSH(loader->arena, *parameters, (bl_parameter){.name = entry->key->text});
        BL_PUSH(loader->arena, loader->parameter_names, entry->key->text);
    }
    for (size_t i = 0; i < setting_count; i++)
        BL_TRY(apply_setting(loader, settings[i]));
    for (size_t i = 0; i < entries.count; i++) {
        expansion value = {parameters->items[i].text, .is_from_command_line = true};
        if (!value.text) BL_TRY(take_default(loader, &entries.items[i], &value));
        parameters->items[i].text = value.text;
        BL_PUSH(loader->arena, loader->is_from_command_line, value.is_from_command_line);
    }
    return true;
}
