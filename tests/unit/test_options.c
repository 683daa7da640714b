#include "cli/options.h"
#include "tests/unit/copybook_fixture.h"

static struct {
    bool quiet;
    const char *name, *file;
    cli_texts settings;
    uint64_t count, size, threads;
} given;

static bool parse_line(const char *line) {
    static const cli_command COMMAND = {.name = "try", .operands = "FILE"};
    const cli_option options[] = {
        {"quiet", NULL, CLI_FLAG, &given.quiet},
        {"name", "NAME", CLI_TEXT, &given.name},
        {"set", "K=V", CLI_TEXTS, &given.settings},
        {"count", "N", CLI_COUNT, &given.count},
        {"size", "SIZE", CLI_SIZE, &given.size},
        {"threads", "N", CLI_COUNT, &given.threads, .low = 1, .high = 64},
        {0},
    };
    char *argv[16], *rest = bl_arena_printf(&arena, "try %s", line);
    cli_call call = {.command = &COMMAND, .argv = argv, .arena = &arena, .error = &error};
    while ((argv[call.argc] = strtok_r(rest, " ", &rest)))
        call.argc++;
    memset(&given, 0, sizeof given);
    return cli_parse(&call, options, &given.file, 1);
}

static void options_and_operands_mix(void **state) {
    (void)state;
    assert_true(parse_line("--set a=1 in.dat --quiet --set=b=2 --name -x"));
    assert_true(given.quiet);
    assert_string_equal(given.file, "in.dat");
    assert_string_equal(given.name, "-x");
    assert_int_equal(given.settings.count, 2);
    assert_string_equal(given.settings.items[1], "b=2");
    assert_true(parse_line("-- --help"));
    assert_string_equal(given.file, "--help");
}

static void counts_and_sizes_take_units(void **state) {
    (void)state;
    static const struct {
        const char *line;
        uint64_t count, size;
    } CASES[] = {
        {"f --count 5,000,000 --size 4096", 5000000, 4096},
        {"f --count 5_000 --size 256k", 5000, 262144},
        {"f --count 5M --size 2MB", 5000000, 2097152},
        {"f --count 18446744073709551615 --size 1GiB", UINT64_MAX, 1073741824},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        assert_true(parse_line(CASES[i].line));
        assert_int_equal(given.count, CASES[i].count);
        assert_int_equal(given.size, CASES[i].size);
    }
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"", "needs FILE"},
        {"f g", "unexpected argument \"g\""},
        {"f --name", "--name needs a value"},
        {"f --name --quiet", "--name needs a value"},
        {"f --quiet=no", "takes no value"},
        {"f --count 1,5M", "whole number"},
        {"f --count 1.5M", "whole number"},
        {"f --count -1", "whole number"},
        {"f --count=", "whole number"},
        {"f --count 5MB", "whole number"},
        {"f --count 18446744073709551616", "whole number"},
        {"f --size 99999999999G", "needs a size"},
        {"f --threads 0", "at least 1"},
        {"f --threads 65", "at most 64"},
        {"f --thread=2", "unknown option \"--thread\""},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        assert_false(parse_line(CASES[i][0]));
        assert_contains(error.message, CASES[i][1]);
        assert_int_equal(error.code, BL_RC_CANNOT_START);
    }
    assert_contains(error.hint, "\"--threads\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_operands_mix),
        cmocka_unit_test(counts_and_sizes_take_units),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
