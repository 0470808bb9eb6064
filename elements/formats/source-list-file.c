/* Tells the forms of source lists apart. */
#include <string.h>
#include <zlib.h>

#include "elements/formats/fits-list.h"
#include "elements/formats/rts-list.h"
#include "elements/formats/text-file.h"
#include "elements/formats/yaml-list.h"

#define FITS_SIGNATURE "SIMPLE  ="

static gboolean
is_fits (const gchar *path)
{
  gchar lead[sizeof FITS_SIGNATURE] = "";
  gzFile stream =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? gzopen (path, "rbe") : NULL;

  gzread (stream, lead, sizeof lead - 1);
  gzclose (stream);
  return g_str_equal (lead, FITS_SIGNATURE);
}

/* By the first line that says anything. The name in an RTS line may hold a
 * colon, and a name in YAML may start with SOURCE. */
static gboolean
is_yaml (const gchar *path)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, NULL);
  gchar *line;

  while (file != NULL && xcorr_text_file_read_line (file, &line, NULL) &&
      line != NULL) {
    if (*g_strstrip (line) == '\0' || *line == '#')
      continue;
    return strchr ("{[-%?", *line) != NULL ||
        g_regex_match_simple (
            g_str_has_prefix (line, "SOURCE") ? "^[^#]*:(\\s|$)" : ":", line, 0,
            0);
  }
  return FALSE;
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
