#include "plugin/stream/nesting.h"

#include <string.h>

#define MAX_DEPTH 64
#define MAX_ESCAPINGS 16
/* These two are counted over the whole text, since a bracket in quotes only
 * seems to close one. */
#define MAX_BRACKETED_VALUES 4096
#define MAX_BRACKETED_STRUCTURES 8

static gboolean
is_octal_byte (const gchar *digits)
{
  return digits[0] >= '0' && digits[0] <= '3' && digits[1] >= '0' &&
      digits[1] <= '7' && digits[2] >= '0' && digits[2] <= '7';
}

/* g_strcompress() would warn of a last backslash, and end at an escaped NUL. */
static void
unescape_once (gchar *text)
{
  for (const gchar *from = text; *from != '\0'; text++) {
    const gboolean is_escaped = from[0] == '\\';

    from += is_escaped;
    if (is_escaped && is_octal_byte (from)) {
      const gint byte =
          64 * (from[0] - '0') + 8 * (from[1] - '0') + (from[2] - '0');

      *text = (gchar) (byte == 0 ? ' ' : byte);
      from += 3;
    } else if (*from != '\0') {
      *text = *from++;
    } else {
      break;
    }
  }
  *text = '\0';
}

static gboolean
opens_structure (const gchar *place)
{
  return place[0] == '[' && place[1 + strcspn (place + 1, "[]=")] == '=';
}

/* In a name or a remark, a bracket follows a word. */
static gboolean
precedes_value (gchar letter)
{
  return strchr ("=,)<{[", letter) != NULL;
}

static gboolean
has_few_brackets (const gchar *text)
{
  guint depth = 0, n_values = 0, n_structures = 0;
  gchar last = '=';

  for (; *text != '\0'; text++) {
    if (strchr ("<{[", *text) != NULL) {
      depth++;
      n_values += precedes_value (last);
      n_structures += precedes_value (last) && opens_structure (text);
    } else if (depth > 0 && strchr (">}]", *text) != NULL) {
      depth--;
    }
    if (depth > MAX_DEPTH || n_values > MAX_BRACKETED_VALUES ||
        n_structures > MAX_BRACKETED_STRUCTURES)
      return FALSE;
    if (!g_ascii_isspace (*text))
      last = *text;
  }
  return TRUE;
}

gboolean
gst_xcorr_text_is_shallow (const gchar *text)
{
  g_autofree gchar *plain = g_strdup (text);

  /* A structure in quotes is unescaped, and then parsed in its turn. */
  for (guint i = 0; i < MAX_ESCAPINGS && strchr (plain, '\\') != NULL; i++)
    unescape_once (plain);
  return strchr (plain, '\\') == NULL && has_few_brackets (plain);
}
