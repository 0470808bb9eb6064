#include "elements/formats/text/text-file.h"

#include <errno.h>
#include <string.h>

#include "elements/formats/disk-file.h"
#include "elements/formats/file-error.h"
#include "elements/formats/text/text-bytes.h"

#define READ_BYTES (1U << 18)
#define USUAL_LINE_MIB 4
#define LONG_LINE_MIB 64
/* Characters that show UTF-16 without a byte-order mark. */
#define N_TELLING 4

struct XcorrTextFile {
  XcorrDiskFile *disk;
  XcorrTextBytes *bytes;
  GIConv from_utf16;  /* or NULL */
  GString *undecoded; /* UTF-16 */
  GString *text;      /* with \n for every line ending */
  gsize taken;        /* of the text */
  gboolean is_after_return;
  gboolean has_ended;
  gboolean lacks_last_ending;
  gchar *recoded_line;
  guint64 line_number;
  gsize line_mib; /* the limit */
};

static gboolean
append_bytes (XcorrTextFile *file, GString *bytes, GError **error)
{
  const gsize before = bytes->len;

  g_string_set_size (bytes, before + READ_BYTES);
  const gssize count = xcorr_text_bytes_read (
      file->bytes, bytes->str + before, READ_BYTES, error);
  g_string_truncate (bytes, before + (gsize) MAX (count, 0));
  file->has_ended = count < (gssize) READ_BYTES;
  return count >= 0;
}

const gchar *
xcorr_text_find_utf16 (const gchar *lead, gsize size)
{
  static const gchar *const names[] = { "UTF-16LE", "UTF-16BE" };

  for (gsize low = 0; low < 2 && size >= 2; low++) {
    gsize n_ascii = 0;

    for (gsize i = 0; i < N_TELLING && 2 * i + 1 < size; i++)
      n_ascii += lead[2 * i + 1 - low] == '\0' &&
          (g_ascii_isprint (lead[2 * i + low]) ||
              g_ascii_isspace (lead[2 * i + low]));
    if (n_ascii == N_TELLING ||
        (lead[low] == '\xff' && lead[1 - low] == '\xfe'))
      return names[low];
  }
  return NULL;
}

static gboolean
decode_utf16 (XcorrTextFile *file, GError **error)
{
  const gsize before = file->text->len;
  gchar *input = file->undecoded->str;
  gsize n_input = file->undecoded->len;
  gsize room = 2 * n_input;

  g_string_set_size (file->text, before + room);
  gchar *output = file->text->str + before;
  const gboolean is_good = g_iconv (file->from_utf16, &input, &n_input, &output,
                               &room) != (gsize) -1 ||
      (errno == EINVAL && !file->has_ended);

  g_string_truncate (file->text, (gsize) (output - file->text->str));
  g_string_erase (file->undecoded, 0, input - file->undecoded->str);
  return is_good ||
      xcorr_file_fail (error,
          "%s starts as UTF-16 text, but does not go on so; save it as UTF-8",
          file->disk->name);
}

static void
unify_line_endings (XcorrTextFile *file, gsize start)
{
  gchar *text = file->text->str;
  gsize length = start;

  if (!file->is_after_return &&
      memchr (text + start, '\r', file->text->len - start) == NULL)
    return;

  gboolean is_after_return = file->is_after_return;
  for (gsize i = start, end = file->text->len; i < end; i++) {
    const gchar c = text[i];

    if (c != '\n' || !is_after_return)
      text[length++] = (gchar) (c == '\r' ? '\n' : c);
    is_after_return = c == '\r';
  }
  file->is_after_return = is_after_return;
  g_string_truncate (file->text, length);
}

/* Tidies what has been added to the text since @start. */
static gboolean
accept_text (XcorrTextFile *file, gsize start, GError **error)
{
  GString *text = file->text;

  if (memchr (text->str + start, '\0', text->len - start) != NULL)
    return xcorr_file_fail (
        error, "%s is not text: it holds zero bytes", file->disk->name);

  unify_line_endings (file, start);
  file->lacks_last_ending =
      file->has_ended && text->len > 0 && text->str[text->len - 1] != '\n';
  if (file->lacks_last_ending)
    g_string_append_c (text, '\n');
  return TRUE;
}

static gboolean
read_more (XcorrTextFile *file, GError **error)
{
  g_string_erase (file->text, 0, (gssize) file->taken);
  file->taken = 0;

  const gsize start = file->text->len;
  const gboolean is_read = file->from_utf16 != NULL
      ? append_bytes (file, file->undecoded, error) &&
          decode_utf16 (file, error)
      : append_bytes (file, file->text, error);
  return is_read && accept_text (file, start, error);
}

static gboolean
read_start (XcorrTextFile *file, GError **error)
{
  GString *text = file->text;

  if (!append_bytes (file, text, error))
    return FALSE;

  const gchar *utf16 = xcorr_text_find_utf16 (text->str, text->len);
  if (utf16 != NULL) {
    file->from_utf16 = g_iconv_open ("UTF-8", utf16);
    if (file->from_utf16 == (GIConv) -1) {
      file->from_utf16 = NULL;
      return xcorr_file_fail (error,
          "%s is UTF-16, which this system cannot convert; save it as UTF-8",
          file->disk->name);
    }
    g_string_append_len (file->undecoded, text->str, (gssize) text->len);
    g_string_truncate (text, 0);
    if (!decode_utf16 (file, error))
      return FALSE;
  }
  if (g_str_has_prefix (text->str, "\xef\xbb\xbf"))
    g_string_erase (text, 0, 3);
  return accept_text (file, 0, error);
}

XcorrTextFile *
xcorr_text_file_open (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextFile) file = g_new0 (XcorrTextFile, 1);

  file->line_mib = USUAL_LINE_MIB;
  file->text = g_string_new (NULL);
  file->undecoded = g_string_new (NULL);
  file->disk = xcorr_disk_file_open (path, error);
  if (file->disk == NULL)
    return NULL;

  file->bytes = xcorr_text_bytes_open (path, error);
  return file->bytes != NULL && read_start (file, error)
      ? g_steal_pointer (&file)
      : NULL;
}

void
xcorr_text_file_free (XcorrTextFile *file)
{
  g_clear_pointer (&file->disk, xcorr_disk_file_free);
  g_clear_pointer (&file->bytes, xcorr_text_bytes_free);
  g_clear_pointer (&file->from_utf16, g_iconv_close);
  g_string_free (file->undecoded, TRUE);
  g_string_free (file->text, TRUE);
  g_free (file->recoded_line);
  g_free (file);
}

void
xcorr_text_file_allow_long_lines (XcorrTextFile *file)
{
  file->line_mib = LONG_LINE_MIB;
}

/* Takes the text up to the first line ending after @at_least bytes, or else
 * all that is left. */
static gboolean
take (XcorrTextFile *file, gsize at_least, gchar **text, gsize *size,
    GError **error)
{
  for (gsize searched = at_least;;) {
    gchar *start = file->text->str + file->taken;
    const gsize length = file->text->len - file->taken;
    const gchar *ending = length > searched
        ? memchr (start + searched, '\n', length - searched)
        : NULL;

    if (ending != NULL || file->has_ended) {
      *text = start;
      *size = ending != NULL ? (gsize) (ending + 1 - start) : length;
      file->taken += *size;
      return TRUE;
    }
    if (length > at_least + (file->line_mib << 20))
      return xcorr_file_fail (error,
          "%s has a line of more than %zu MiB; it needs a line for each row or "
          "entry",
          file->disk->name, file->line_mib);
    searched = MAX (searched, length);
    if (!read_more (file, error))
      return FALSE;
  }
}

gboolean
xcorr_text_file_read_line (XcorrTextFile *file, gchar **line, GError **error)
{
  gchar *text;
  gsize size;

  *line = NULL;
  if (!take (file, 0, &text, &size, error))
    return FALSE;
  if (size == 0)
    return TRUE;

  text[size - 1] = '\0';
  file->line_number++;
  if (!g_utf8_validate (text, -1, NULL)) {
    g_free (file->recoded_line);
    file->recoded_line =
        g_convert (text, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
    if (file->recoded_line == NULL)
      file->recoded_line = g_utf8_make_valid (text, -1);
    text = file->recoded_line;
  }
  *line = text;
  return TRUE;
}

guint64
xcorr_text_file_line_number (const XcorrTextFile *file)
{
  return file->line_number;
}

gboolean
xcorr_text_file_read_block (XcorrTextFile *file, gsize wanted,
    const gchar **text, gsize *size, GError **error)
{
  return take (file, wanted, (gchar **) text, size, error);
}

gboolean
xcorr_text_file_ended_within_line (const XcorrTextFile *file)
{
  return file->lacks_last_ending && file->taken == file->text->len;
}
