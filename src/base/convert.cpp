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
