/* C++ for std::from_chars, which is several times as fast as strtod(). */
#include "elements/formats/text/decimal.h"

#include <charconv>
#include <string>
#include <string_view>

namespace {

constexpr std::string_view MINUS_SIGN = "\xe2\x88\x92";

/* Gives the spelling of C, or nothing. */
std::string
respell (std::string_view text, char mark)
{
  std::string plain;

  if (text.substr (0, MINUS_SIGN.size ()) == MINUS_SIGN) {
    plain = "-";
    text.remove_prefix (MINUS_SIGN.size ());
  } else if (text.size () > 1 && text[0] == '+' && text[1] != '-') {
    text.remove_prefix (1);
  }
  for (const char c : text) {
    if (c == '.' && mark != '.')
      return "";
    if (c == mark)
      plain += '.';
    else
      plain += c == 'D' || c == 'd' ? 'e' : c;
  }

  /* Fortran drops the letter before an exponent of three digits. */
  const size_t sign = plain.find_last_of ("+-");
  if (sign != std::string::npos && sign + 4 == plain.size () &&
      plain.find ('.') < sign && g_ascii_isdigit (plain[sign - 1]))
    plain.insert (sign, "e");
  return plain;
}

} // namespace

gboolean
xcorr_decimal_parse (
    const gchar *start, const gchar *end, gchar mark, gdouble *value)
{
  if (mark == '.') {
    const auto [stop, fault] = std::from_chars (start, end, *value);

    if (stop == end && fault == std::errc ())
      return TRUE;
  }

  const std::string plain =
      respell ({ start, static_cast<size_t> (end - start) }, mark);
  const char *plain_end = plain.data () + plain.size ();
  const auto [stop, fault] = std::from_chars (plain.data (), plain_end, *value);

  if (fault == std::errc::result_out_of_range)
    *value = g_ascii_strtod (plain.c_str (), nullptr);
  return stop == plain_end && fault != std::errc::invalid_argument;
}
