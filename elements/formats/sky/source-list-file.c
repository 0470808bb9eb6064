/* Tells the forms of source lists apart. */
#include <string.h>
#include <zlib.h>

#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/sky/fits-list.h"
#include "elements/formats/sky/rts-list.h"
#include "elements/formats/sky/yaml-list.h"
#include "elements/formats/text/text-file.h"

#define N_PROBED 200

static gboolean
is_fits (const gchar *path)
{
  gchar lead[sizeof XCORR_FITS_SIGNATURE] = "";
  gzFile stream =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? gzopen (path, "rbe") : NULL;

  gzread (stream, lead, sizeof lead - 1);
  gzclose (stream);
  return g_str_equal (lead, XCORR_FITS_SIGNATURE);
}

/* The name in an RTS line may hold a colon, and one in YAML may start with
 * SOURCE. */
static gboolean
starts_yaml (const gchar *line)
{
  return strchr ("{[-%?", *line) != NULL ||
      g_regex_match_simple (
          g_str_has_prefix (line, "SOURCE") ? "^[^#]*:(\\s|$)" : ":", line, 0,
          0);
}

/* A title can look like either form, so a line of fluxes has the last word. */
static gboolean
is_yaml (const gchar *path)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, NULL);
  g_autoptr (GRegex) of_rts =
      g_regex_new ("^\"?FREQ[\"\\s;,]+[0-9]", G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GRegex) of_yaml =
      g_regex_new ("^[-\\s\"']*comp_type[\"']?:", G_REGEX_CASELESS, 0, NULL);
  gboolean seems_yaml = FALSE;
  gchar *line;

  if (file == NULL)
    return FALSE;
  xcorr_text_file_allow_long_lines (file);
  for (guint count = 0; count < N_PROBED;) {
    /* Only YAML may have a line so long, and either reader tells other faults.
     */
    if (!xcorr_text_file_read_line (file, &line, NULL))
      return TRUE;
    if (line == NULL)
      break;
    if (*g_strstrip (line) == '\0' || *line == '#')
      continue;
    if (g_regex_match (of_rts, line, 0, NULL))
      return FALSE;
    if (g_regex_match (of_yaml, line, 0, NULL))
      return TRUE;
    if (count++ == 0)
      seems_yaml = starts_yaml (line);
  }
  return seems_yaml;
}

XcorrSourceList *
xcorr_source_list_read (const gchar *path, GError **error)
{
  g_autoptr (XcorrSourceList) list = xcorr_source_list_new ();
  const gboolean is_read = is_fits (path)
      ? xcorr_fits_list_read (path, list, error)
      : is_yaml (path) ? xcorr_yaml_list_read (path, list, error)
                       : xcorr_rts_list_read (path, list, error);

  return is_read ? g_steal_pointer (&list) : NULL;
}
