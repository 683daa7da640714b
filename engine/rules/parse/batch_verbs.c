/* The statements that act on files and records rather than on fields. */
#include "engine/rules/parse/parser.h"

enum { CODE_BYTES_MAX = 32 };

static const char NO_TRACE[] = "The record is already rejected, and leaves no trace on the master.";

static bool refuse_in(bl_parser *p, const bl_token *verb, bl_rule_block block, const char *why) {
    if (!bl_parse_in(p, block)) return true;
    bl_fail_at(p->error, verb->position, "%s cannot be used in %s", verb->text,
               block == BL_ON_MASTER ? "on-master" : "on-reject");
    bl_error_detail(p->error, "%s", why);
    return false;
}

/* Takes the name of a file that has `role`, or the name of its record. */
static bool parse_file(bl_parser *p, const bl_token *verb, bl_area_role role, const char *what,
                       bl_reference *record) {
    const bl_position position = bl_parse_here(p);
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, (bl_wanted){what, BL_SYMBOL_AREA | BL_SYMBOL_RECORD, 1U << role}, &symbol));
    *record = (bl_reference){.area = symbol->index, .field = symbol->field, .position = position};
    if (p->scope->areas.items[symbol->index].role == role) return true;
    bl_fail_at(p->error, position, "%s takes %s, and \"%s\" is not that", verb->text, what, symbol->name);
    if (role == BL_AREA_OUTPUT && symbol->index == BL_AREA_MASTER)
        bl_error_detail(p->error,
                        "The step itself writes every master that is present after its transactions.");
    for (uint32_t area = 0; area < p->scope->areas.count; area++)
        if (p->scope->areas.items[area].role == role)
            return bl_fail_hint(p->error, "Did you mean \"%s\"?", bl_parse_area_name(p, area));
    return bl_fail_hint(p->error, "This step has none: add the file to the step.");
}

static bool parse_master_verb(bl_parser *p, const bl_token *verb, bl_statement_kind kind,
                              bl_statements *out) {
    bl_reference master;
    BL_TRY(refuse_in(p, verb, BL_ON_REJECT, NO_TRACE) &&
           parse_file(p, verb, BL_AREA_MASTER, "the master", &master));
    bl_parse_accept(p, "RECORD");
    return bl_parse_emit(p, out, (bl_statement){kind, verb->position, .area = master.area});
}

bool bl_parse_insert(bl_parser *p, const bl_token *verb, bl_statements *out) {
    return refuse_in(p, verb, BL_ON_MASTER, "That block runs only for a master that is present.") &&
           parse_master_verb(p, verb, BL_STATEMENT_INSERT, out);
}

bool bl_parse_delete(bl_parser *p, const bl_token *verb, bl_statements *out) {
    BL_TRY(parse_master_verb(p, verb, BL_STATEMENT_DELETE, out));
    bl_parse_accept(p, "END-DELETE");
    return true;
}

bool bl_parse_write(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_reference record;
    BL_TRY(parse_file(p, verb, BL_AREA_OUTPUT, "a further output", &record));
    if (bl_parse_accept(p, "FROM")) {
        const bl_expression *value = NULL;
        BL_TRY(bl_parse_operand(p, &value) && bl_move_emit(p, verb->position, value, record, out));
    }
    bl_parse_accept(p, "END-WRITE");
    return bl_parse_emit(p, out, (bl_statement){BL_STATEMENT_WRITE, verb->position, .area = record.area});
}

static bool parse_key(bl_parser *p, bl_statement *read) {
    const bl_key_parts parts = p->scope->areas.items[read->area].key->parts;
    bl_parse_accept(p, "RECORD");
    BL_TRY(bl_parse_expect(p, "KEY"));
    bl_parse_accept(p, "IS|=");
    size_t count = 0;
    for (; count < parts.count && (count == 0 || bl_parse_operand_is_next(p)); count++) {
        const bl_expression *value = NULL;
        BL_TRY(bl_parse_plain_operand(p, "a value of the key", &value));
        const bl_reference part = {read->area + 1, parts.items[count].field, .position = value->position};
        BL_TRY(bl_move_emit(p, read->position, value, part, &read->keys));
    }
    /* A name that starts a line is more likely a misspelt verb. */
    const bool has_more = bl_parse_operand_is_next(p) && !bl_parse_starts_line(p, p->tokens.next);
    if (count == parts.count && !has_more) return true;
    bl_fail_at(p->error, bl_parse_here(p), "the key of \"%s\" takes %zu value%s",
               bl_parse_area_name(p, read->area), parts.count, parts.count == 1 ? "" : "s");
    const char *names = bl_field_name(parts.items[0].field);
    for (size_t i = 1; i < parts.count; i++)
        names = bl_arena_printf(&p->scratch, "%s, %s", names, bl_field_name(parts.items[i].field));
    return bl_fail_hint(p->error, "Give one for each of its fields: %s.", names);
}

bool bl_parse_read(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_reference record;
    BL_TRY(parse_file(p, verb, BL_AREA_LOOKUP, "a lookup", &record));
    bl_statement read = {BL_STATEMENT_READ, verb->position, .area = record.area};
    return parse_key(p, &read) && bl_parse_handlers(p, verb, "END-READ", &read) &&
           bl_parse_emit(p, out, read);
}

static bool is_blank(const bl_literal *literal, const bl_encoding *encoding) {
    for (size_t i = 0; i < literal->size; i++)
        if (literal->bytes[i] != encoding->from_ascii[' ']) return false;
    return true;
}

static bool parse_code(bl_parser *p, const bl_expression **code) {
    BL_TRY(bl_parse_plain_operand(p, "a code", code));
    const bl_literal *literal = &(*code)->literal;
    if ((*code)->kind != BL_EXPRESSION_LITERAL ||
        (!literal->repeats && literal->size <= CODE_BYTES_MAX &&
         !is_blank(literal, bl_scope_encoding_for(p->scope, literal->text))))
        return true;
    return bl_fail_at(p->error, (*code)->position, "a code must have 1 to %d bytes and not be blank",
                      CODE_BYTES_MAX);
}

static bool parse_code_and_reason(bl_parser *p, const bl_token *verb, bl_statement_kind kind,
                                  bl_statements *out) {
    bl_statement statement = {kind, verb->position};
    if (parse_code(p, &statement.code) && bl_parse_plain_operand(p, "a reason", &statement.reason))
        return bl_parse_emit(p, out, statement);
    if (p->error->hint[0]) return false;
    return bl_fail_hint(p->error, "Give a short code, then a reason: %s 'LIMIT' 'Over the credit limit'.",
                        verb->text);
}

bool bl_parse_reject(bl_parser *p, const bl_token *verb, bl_statements *out) {
    BL_TRY(refuse_in(p, verb, BL_ON_MASTER,
                     "A master is never dropped: WARN keeps it, and FAIL stops the step."));
    return refuse_in(p, verb, BL_ON_REJECT, NO_TRACE) &&
           parse_code_and_reason(p, verb, BL_STATEMENT_REJECT, out);
}

bool bl_parse_warn(bl_parser *p, const bl_token *verb, bl_statements *out) {
    return parse_code_and_reason(p, verb, BL_STATEMENT_WARN, out);
}

bool bl_parse_fail(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_statement statement = {BL_STATEMENT_FAIL, verb->position};
    return bl_parse_plain_operand(p, "a reason", &statement.reason) && bl_parse_emit(p, out, statement);
}
