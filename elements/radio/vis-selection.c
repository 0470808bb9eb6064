#include "elements/radio/vis-selection.h"

#include <string.h>

#include "elements/formats/text/sizes.h"
#include "plugin/error.h"

#define MAX_LISTED 20

static gboolean
mark_range (const gchar *range, guint8 *marks, gsize count)
{
  g_auto (GStrv) ends = g_strsplit (range, ":", 2);
  guint64 start = 0, end = count;

  if (ends[0] == NULL || !xcorr_range_end_parse (ends[0], &start))
    return FALSE;
  if (ends[1] == NULL)
    end = ends[0][0] != '\0' ? start + 1 : 0;
  else if (!xcorr_range_end_parse (ends[1], &end))
    return FALSE;
  if (start >= end || end > count)
    return FALSE;
  memset (&marks[start], 1, end - start);
  return TRUE;
}

static gboolean
is_set (const gchar *text)
{
  return text != NULL && text[0] != '\0';
}

guint8 *
xcorr_select_indices (
    const gchar *name, const gchar *text, gsize count, GError **error)
{
  g_auto (GStrv) ranges = g_strsplit (is_set (text) ? text : ":", ",", -1);
  g_autofree guint8 *marks = g_new0 (guint8, count);

  for (gsize i = 0; ranges[i] != NULL; i++)
    if (!mark_range (ranges[i], marks, count)) {
      GST_XCORR_BAD_SETTINGS (error,
          "select-%s=%s: '%s' is no index or START:END within the file's %zu "
          "%s; they count from 0, and END is the first left out",
          name, text, ranges[i], count, name);
      return NULL;
    }
  return g_steal_pointer (&marks);
}

/* A name comes before a number, since names may be numbers too. */
static gint
find_antenna (const XcorrVisFile *file, const gchar *word)
{
  const XcorrVisAntenna *antennas = (XcorrVisAntenna *) file->antennas->data;
  gint64 number = -1;
  gint found = -1;

  g_ascii_string_to_signed (word, 10, 0, G_MAXINT32, &number, NULL);
  for (gint i = 0; i < (gint) file->antennas->len; i++) {
    if (g_strcmp0 (antennas[i].name, word) == 0)
      return i;
    if (antennas[i].number == number)
      found = i;
  }
  return found;
}

static gboolean
mark_antennas (const XcorrVisFile *file, const gchar *name, const gchar *text,
    guint8 mark, guint8 *marks, GError **error)
{
  const XcorrVisAntenna *first = (XcorrVisAntenna *) file->antennas->data;
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", ",", -1);

  for (gsize i = 0; words[i] != NULL; i++) {
    const gint index = find_antenna (file, g_strstrip (words[i]));

    if (index < 0)
      return GST_XCORR_BAD_SETTINGS (error,
          "%s=%s: %s has no antenna of the name or number '%s'; its first is "
          "'%s', number %d",
          name, text, file->disk->name, words[i],
          first->name != NULL ? first->name : "", first->number);
    marks[index] = mark;
  }
  return TRUE;
}

guint8 *
xcorr_select_antennas (const XcorrVisSelection *selection,
    const XcorrVisFile *file, GError **error)
{
  g_autofree guint8 *marks = g_malloc (file->antennas->len);

  memset (marks, !is_set (selection->antennas), file->antennas->len);
  return mark_antennas (
             file, "select-antennas", selection->antennas, 1, marks, error) &&
          mark_antennas (file, "exclude-antennas", selection->exclude_antennas,
              0, marks, error)
      ? g_steal_pointer (&marks)
      : NULL;
}

gchar *
xcorr_list_sources (const XcorrVisFile *file)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < MIN (file->sources->len, MAX_LISTED); i++) {
    const XcorrVisSource *source =
        &g_array_index (file->sources, XcorrVisSource, i);

    g_string_append_printf (list, "%s%s (%d)", i > 0 ? ", " : "",
        source->name != NULL ? source->name : "", source->id);
  }
  if (file->sources->len > MAX_LISTED)
    g_string_append (list, " and more");
  return g_string_free (list, FALSE);
}

const XcorrVisSource *
xcorr_select_source (
    const gchar *name, const XcorrVisFile *file, GError **error)
{
  const XcorrVisSource *sources = (XcorrVisSource *) file->sources->data;
  g_autofree gchar *list = xcorr_list_sources (file);
  gint64 id = G_MININT64;

  g_ascii_string_to_signed (name, 10, 0, G_MAXINT32, &id, NULL);
  for (guint i = 0; i < file->sources->len; i++)
    if (g_strcmp0 (sources[i].name, name) == 0)
      return &sources[i];
  for (guint i = 0; i < file->sources->len; i++)
    if (sources[i].id == id)
      return &sources[i];
  GST_XCORR_BAD_SETTINGS (error, "source=%s is not in %s, which has: %s", name,
      file->disk->name, list);
  return NULL;
}
