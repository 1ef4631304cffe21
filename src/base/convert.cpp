/* Lets C call std::from_chars, std::to_chars and std::codecvt. Nothing here throws. Before
   GCC 11 the first two take no floating point, and the C library stands in. */
#include "base/convert.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <locale>

namespace {

/* Any double can be written out in full in this many characters. */
constexpr ptrdiff_t longest_number = 1100;

/* While one exists, the C library reads and prints with a decimal point on this thread. */
class plain_locale {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const locale_t before = uselocale(plain);

  public:
    ~plain_locale() {
        uselocale(before);
        if (plain)
            freelocale(plain);
    }
};

/* Slower than from_chars, but it also reads +1, Fortran's 1.0D0, and 1e-400 as 0. */
[[gnu::noinline]] bool convert_by_strtod(const char *at, const char *end, double *value) {
    char copy[longest_number + 1];
    if (at == end || end - at > longest_number)
        return false;
    char *last = std::replace_copy_if(
        at, end, copy, [](char c) { return c == 'd' || c == 'D'; }, 'e');
    *last = '\0';
    /* strtod alone would take spaces and hexadecimal too. */
    if (copy + std::strspn(copy, "0123456789+-.eE") != last)
        return false;
    const plain_locale locale;
    char *next = nullptr;
    const double found = std::strtod(copy, &next);
    if (next != last || !std::isfinite(found))
        return false;
    *value = found;
    return true;
}

/* The powers of ten that a double holds exactly. */
constexpr double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* "%.11e", as in the tables, more quickly than to_chars. One product makes the 12 digits a whole
   number, and is off by less than 1e-4. Gives nullptr where that leaves the rounding in doubt. */
char *print_twelve_digits(double value, char *out) {
    const double size = std::fabs(value);
    if (!(size > 1e-10 && size < 1e32))
        return nullptr;
    const auto digits_for = [size](int exponent) {
        return exponent < 11 ? size * powers_of_ten[11 - exponent]
                             : size / powers_of_ten[exponent - 11];
    };
    /* The exponent of two gives that of ten, or one less. The cast rounds down above 0 only. */
    int exponent = static_cast<int>(std::ilogb(size) * (M_LN2 / M_LN10) + 20) - 20;
    exponent += digits_for(exponent) >= 1e12;
    const double scaled = digits_for(exponent) + 0.5;
    const auto digits = static_cast<int64_t>(scaled);
    if (std::fabs(scaled - static_cast<double>(digits) - 0.5) > 0.499 || scaled < 1e11 + 1 ||
        scaled >= 1e12)
        return nullptr;
    *out = '-';
    out += value < 0;
    /* Two short numbers are quicker than one. A leading 1 keeps the zeros of the lower half. */
    std::to_chars(out + 6, out + 13, static_cast<uint32_t>(digits % 1000000 + 1000000));
    std::to_chars(out + 1, out + 7, static_cast<uint32_t>(digits / 1000000));
    out[0] = out[1];
    out[1] = '.';
    out[13] = 'e';
    out[14] = exponent < 0 ? '-' : '+';
    out[15] = static_cast<char>('0' + std::abs(exponent) / 10);
    out[16] = static_cast<char>('0' + std::abs(exponent) % 10);
    return out + 17;
}

} // namespace

bool convert_to_real(const char *at, const char *end, double *value) {
#ifdef __cpp_lib_to_chars
    double found = NAN; /* and so it stays after any failure */
    if (std::from_chars(at, end, found).ptr == end && std::isfinite(found)) {
        *value = found;
        return true;
    }
#endif
    return convert_by_strtod(at, end, value);
}

bool convert_to_count(const char *at, const char *end, size_t *count) {
    size_t found = SIZE_MAX;
    const std::from_chars_result read = std::from_chars(at, end, found);
    if (read.ec == std::errc::invalid_argument || read.ptr != end)
        return false;
    *count = found;
    return true;
}

char *convert_from_real(double value, char style, int precision, char out[LONGEST_PRINTED_NUMBER]) {
    if (char *end = style == 'e' && precision == 11 ? print_twelve_digits(value, out) : nullptr)
        return end;
#ifdef __cpp_lib_to_chars
    const auto format = style == 'e' ? std::chars_format::scientific : std::chars_format::general;
    return std::to_chars(out, out + LONGEST_PRINTED_NUMBER, value, format, precision).ptr;
#else
    const plain_locale locale;
    char text[LONGEST_PRINTED_NUMBER + 1];
    (void)std::snprintf(text, sizeof text, style == 'e' ? "%.*e" : "%.*g", precision, value);
    return std::copy_n(text, std::strlen(text), out);
#endif
}

size_t convert_from_utf8(const char *at, const char *end, uint32_t *code) {
    const auto &utf8 =
        std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale::classic());
    std::mbstate_t state{};
    char32_t found = 0, *written = nullptr;
    const char *next = at;
    utf8.in(state, at, end, next, &found, &found + 1, written);
    *code = found;
    /* libstdc++ lets halves of UTF-16 pairs through, which no other reader of UTF-8 takes. */
    return found >= 0xD800 && found <= 0xDFFF ? 0 : static_cast<size_t>(next - at);
}
