#include "elements/formats/toml.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <system_error>

#include <toml++/toml.h>

namespace {

constexpr size_t max_bytes = size_t (16) << 20;
constexpr int max_depth = 16;

/* Reads to a limit, since the path may be a recording given by mistake. */
std::string
read_text (const char *path)
{
  const std::unique_ptr<FILE, int (*) (FILE *)> file (
      fopen (path, "rbe"), fclose);
  std::string text;
  char piece[16384];

  while (file && !feof (file.get ()) && !ferror (file.get ())) {
    text.append (piece, fread (piece, 1, sizeof piece, file.get ()));
    if (text.size () > max_bytes)
      throw std::runtime_error ("it is over 16 MiB, so it is no TOML file");
  }
  if (!file || ferror (file.get ()))
    throw std::system_error (errno, std::generic_category ());
  if (text.find ('\0') != std::string::npos)
    throw std::runtime_error ("it is binary or UTF-16, but TOML is UTF-8 text");
  return text;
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
    throw std::runtime_error ("its tables or arrays are nested too deeply");

  g_autoptr (GVariantBuilder) builder = g_variant_builder_new (
      node.is_table () ? G_VARIANT_TYPE_VARDICT : G_VARIANT_TYPE ("av"));
  if (const auto *table = node.as_table ()) {
    for (const auto &[key, child] : *table) {
      GVariant *value = convert (child, depth + 1);

      g_variant_builder_add (builder, "{@sv}", new_text (key.str ()), value);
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
    return g_variant_ref_sink (convert (toml::parse (read_text (path)), 0));
  } catch (const toml::parse_error &failure) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
        "line %u, column %u is not valid TOML: %s",
        unsigned (failure.source ().begin.line),
        unsigned (failure.source ().begin.column), failure.what ());
  } catch (const std::system_error &failure) {
    g_set_error_literal (error, G_FILE_ERROR,
        g_file_error_from_errno (failure.code ().value ()),
        g_strerror (failure.code ().value ()));
  } catch (const std::exception &failure) {
    g_set_error_literal (
        error, G_FILE_ERROR, G_FILE_ERROR_INVAL, failure.what ());
  }
  return nullptr;
}
