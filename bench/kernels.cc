/* Each kernel at each width that this processor runs, on a block of the size that a step works on.
 * The `per_value` column is the one to read. */
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <gmp.h> /* It has C++ parts, so it cannot be first included from C. */

extern "C" {
#include "engine/record/kernels.h"
}

namespace {

constexpr size_t COUNT = 4000, STRIDE = 100, OFFSET = 41;

struct NamedFormat {
    const char *name;
    bl_number_format format;
};

const NamedFormat FORMATS[] = {
    {"packed13", {.usage = BL_PACKED, .size = 7, .digits = 13, .is_signed = true}},
    {"packed18", {.usage = BL_PACKED, .size = 10, .digits = 18, .is_signed = true}},
    {"unsigned8", {.usage = BL_ZONED, .size = 8, .digits = 8}},
    {"ascii11", {.usage = BL_ZONED, .size = 11, .digits = 11, .is_signed = true}},
    {"ebcdic11", {.usage = BL_ZONED, .zones = BL_ZONES_EBCDIC, .size = 11, .digits = 11, .is_signed = true}},
    {"separate18",
     {.usage = BL_ZONED, .size = 19, .digits = 18, .is_signed = true, .sign_is_separate = true}},
    {"binary9", {.usage = BL_BINARY, .size = 4, .digits = 9, .is_signed = true}},
};

struct Block {
    bl_number_format format;
    std::vector<uint8_t> records = std::vector<uint8_t>(COUNT * STRIDE + BL_PADDING_BYTES);
    std::vector<int64_t> values = std::vector<int64_t>(COUNT);
    uint8_t *field = records.data() + OFFSET;
    std::mt19937_64 random{1};

    explicit Block(const bl_number_format &field_format) : format(field_format) {
        const bl_range capacity = bl_number_capacity(&format);
        std::uniform_int_distribution<int64_t> any(int64_t(capacity.low), int64_t(capacity.high));
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = any(random);
            bl_number_encode_narrow(&format, values[i], field + i * STRIDE);
        }
    }
};

template <typename Pass> void measure(benchmark::State &state, Pass pass) {
    for (auto _ : state) {
        pass();
        benchmark::ClobberMemory();
    }
    state.counters["per_value"] = benchmark::Counter(COUNT, benchmark::Counter::kIsIterationInvariantRate |
                                                                benchmark::Counter::kInvert);
}

void decode(benchmark::State &state, const bl_kernels *kernels, bl_number_format format) {
    Block block(format);
    measure(state, [&] { kernels->decode(&format, block.field, STRIDE, COUNT, block.values.data()); });
}

void sum(benchmark::State &state, const bl_kernels *kernels, bl_number_format format) {
    Block block(format);
    bl_int128 total = 0;
    measure(state, [&] { kernels->sum(&format, block.field, STRIDE, COUNT, &total); });
}

/* The argument is the percentage of values that changed. They differ from pass to pass, or the branch
 * predictor would learn them. */
void encode(benchmark::State &state, const bl_kernels *kernels, bl_number_format format) {
    constexpr size_t PATTERNS = 64;
    Block block(format);
    std::vector<uint8_t> changed(PATTERNS * COUNT);
    for (uint8_t &flag : changed)
        flag = int64_t(block.random() % 100) < state.range(0);
    size_t pass = 0;
    measure(state, [&] {
        const uint8_t *flags = &changed[pass++ % PATTERNS * COUNT];
        kernels->encode(&format, block.values.data(), flags, block.field, STRIDE, COUNT);
    });
}

void load_words(benchmark::State &state, const bl_kernels *kernels) {
    Block block(FORMATS[0].format);
    std::vector<uint64_t> words(COUNT);
    measure(state, [&] { kernels->load_words(block.field, 7, 0, STRIDE, COUNT, words.data()); });
}

void order_neighbours(benchmark::State &state, const bl_kernels *kernels) {
    std::mt19937_64 random(1);
    std::vector<uint64_t> words(COUNT + 1);
    for (size_t i = 1; i <= COUNT; i++)
        words[i] = words[i - 1] + random() % 2;
    std::vector<int8_t> order(COUNT);
    measure(state, [&] { kernels->order_neighbours(&words[1], COUNT, order.data()); });
}

/* The functions for single numbers, which rules use for fields that are not decoded by column. */
void decode_one(benchmark::State &state, bl_number_format format) {
    Block block(format);
    measure(state, [&] {
        for (size_t i = 0; i < COUNT; i++)
            block.values[i] = bl_number_decode_narrow(&format, block.field + i * STRIDE);
    });
}

void encode_one(benchmark::State &state, bl_number_format format) {
    Block block(format);
    measure(state, [&] {
        for (size_t i = 0; i < COUNT; i++)
            bl_number_encode_narrow(&format, block.values[i], block.field + i * STRIDE);
    });
}

template <typename... Arguments> auto *add(const std::string &name, Arguments... arguments) {
    return benchmark::RegisterBenchmark(name.c_str(), arguments...);
}

void add_width(const bl_kernels *kernels) {
    const std::string width = kernels->name;
    for (const auto &[name, format] : FORMATS) {
        add(width + "/decode/" + name, decode, kernels, format);
        add(width + "/sum/" + name, sum, kernels, format);
        add(width + "/encode/" + name, encode, kernels, format)
            ->ArgName("changed")
            ->Arg(100)
            ->Arg(50)
            ->Arg(1);
    }
    add(width + "/load_words", load_words, kernels);
    add(width + "/order_neighbours", order_neighbours, kernels);
}

} // namespace

int main(int argc, char **argv) {
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
    for (const char *width : {"baseline", "avx2", "avx512"}) {
        bl_error error;
        if (const bl_kernels *kernels = bl_kernels_choose(width, &error)) add_width(kernels);
    }
    for (const auto &[name, format] : FORMATS) {
        add(std::string("single/decode/") + name, decode_one, format);
        add(std::string("single/encode/") + name, encode_one, format);
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
