#include "plugin/stream/nesting.h"

#include <string.h>

#define MAX_DEPTH 64
/* Counted over the whole text, since a bracket in quotes only seems to close
 * one. */
#define MAX_BRACKETED_STRUCTURES 8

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

gboolean
gst_xcorr_text_is_shallow (const gchar *text)
{
  guint depth = 0, n_structures = 0;
  gchar last = '=';

  for (; *text != '\0'; text++) {
    if (strchr ("<{[", *text) != NULL)
      depth++;
    else if (depth > 0 && strchr (">}]", *text) != NULL)
      depth--;
    n_structures += precedes_value (last) && opens_structure (text);
    if (depth > MAX_DEPTH || n_structures > MAX_BRACKETED_STRUCTURES)
      return FALSE;
    if (*text != '\\' && !g_ascii_isspace (*text))
      last = *text;
  }
  return TRUE;
}
