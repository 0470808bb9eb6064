#include "elements/formats/text/toml.h"

#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

#include <toml++/toml.h>

extern "C" {
#include "elements/formats/text/text-file.h"
}

namespace {

constexpr size_t max_bytes = size_t (16) << 20;
constexpr int max_depth = 16;
constexpr const char *too_deep = "its tables or arrays are nested too deeply";

/* toml++ limits brackets, but a key with enough dots overflows its stack. */
void
check_dots (std::string_view line)
{
  constexpr int most = 256;
  char quote = 0;
  int n_dots = 0;

  for (size_t i = 0; i < line.size () && (quote != 0 || line[i] != '#'); i++) {
    const char c = line[i];

    if (quote == '"' && c == '\\')
      i++;
    else if (quote != 0)
      quote = c == quote ? '\0' : quote;
    else if (c == '"' || c == '\'')
      quote = c;
    else if (c == ',')
      n_dots = 0;
    else if (c == '.' && ++n_dots > most)
      throw std::runtime_error (too_deep);
  }
}

/* Reads to a limit, since the path may be a catalogue given by mistake. */
bool
read_text (const char *path, std::string &text, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  char *line = nullptr;

  while (file != nullptr && xcorr_text_file_read_line (file, &line, error)) {
    if (line == nullptr)
      return true;
    check_dots (line);
    text.append (line).push_back ('\n');
    if (text.size () > max_bytes)
      throw std::runtime_error ("it is over 16 MiB, so it is no TOML file");
  }
  return false;
}

GVariant *
new_text (std::string_view text)
{
  return g_variant_new_take_string (
      g_utf8_make_valid (text.data (), gssize (text.size ())));
}

GVariant *
convert_value (const toml::node &node)
{
  if (const auto *text = node.as_string ())
    return new_text (text->get ());
  if (const auto *integer = node.as_integer ())
    return g_variant_new_int64 (integer->get ());
  if (const auto *number = node.as_floating_point ())
    return g_variant_new_double (number->get ());
  if (const auto *truth = node.as_boolean ())
    return g_variant_new_boolean (truth->get ());

  std::ostringstream moment;
  moment << toml::node_view<const toml::node> (node);
  return new_text (moment.str ());
}

GVariant *
convert (const toml::node &node, int depth) // NOLINT(misc-no-recursion)
{
  if (node.is_value ())
    return convert_value (node);
  if (depth > max_depth)
    throw std::runtime_error (too_deep);

  g_autoptr (GVariantBuilder) builder = g_variant_builder_new (
      node.is_table () ? G_VARIANT_TYPE_VARDICT : G_VARIANT_TYPE ("av"));
  if (const auto *table = node.as_table ()) {
    std::set<std::string> keys;

    for (const auto &[key, child] : *table) {
      std::string lower (key.str ());

      for (char &c : lower)
        c = g_ascii_tolower (c);
      if (!keys.insert (lower).second)
        throw std::runtime_error (
            "it has the key '" + lower + "' twice, in different letter cases");

      GVariant *value = convert (child, depth + 1);
      g_variant_builder_add (builder, "{@sv}", new_text (lower), value);
    }
  } else {
    for (const auto &child : *node.as_array ())
      g_variant_builder_add (builder, "v", convert (child, depth + 1));
  }
  return g_variant_builder_end (builder);
}

} // namespace

GVariant *
xcorr_toml_read (const gchar *path, GError **error)
{
  try {
    std::string text;

    if (read_text (path, text, error))
      return g_variant_ref_sink (convert (toml::parse (text), 0));
  } catch (const toml::parse_error &failure) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "line %u, column %u is not valid TOML: %s",
        unsigned (failure.source ().begin.line),
        unsigned (failure.source ().begin.column), failure.what ());
  } catch (const std::exception &failure) {
    g_set_error_literal (
        error, G_FILE_ERROR, G_FILE_ERROR_INVAL, failure.what ());
  }
  return nullptr;
}
