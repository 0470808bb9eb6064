#include "elements/formats/sky/yaml-entries.h"

#include <string.h>
#include <yaml.h>

#include "elements/formats/file-error.h"
#include "elements/formats/text/text-file.h"

#define MAX_DEPTH 32
/* Aliases may stand for so many nodes, and so many more for each in the file.
 */
#define FREE_ALIASED 1000000
#define ALIASED_PER_NODE 100

typedef struct {
  XcorrTextFile *file;
  GError *file_error;
  const gchar *unread; /* of a line, or NULL after its ending */
  gsize n_unread;
  yaml_parser_t parser;
  yaml_event_t event;
  gsize line;
  GPtrArray *nodes;
  GHashTable *anchors;
  guint64 n_written, n_aliased; /* nodes so far */
} Reader;

static void
free_node (gpointer data)
{
  XcorrYamlNode *node = data;

  g_clear_pointer (&node->items, g_ptr_array_unref);
  g_free (node->text);
  g_free (node);
}

/* By lines, so that a bad character is met while its line is the file's last.
 */
static int
feed (void *data, unsigned char *bytes, size_t room, size_t *size)
{
  Reader *self = data;
  gchar *line;

  *size = 0;
  if (self->unread == NULL) {
    if (!xcorr_text_file_read_line (self->file, &line, &self->file_error))
      return 0;
    if (line == NULL)
      return 1;
    self->unread = line;
    self->n_unread = strlen (line);
  }
  *size = MIN (room, self->n_unread);
  memcpy (bytes, self->unread, *size);
  self->unread += *size;
  self->n_unread -= *size;
  if (*size < room) {
    bytes[(*size)++] = '\n';
    self->unread = NULL;
  }
  return 1;
}

static gboolean
next_event (Reader *self, GError **error)
{
  const yaml_parser_t *parser = &self->parser;

  yaml_event_delete (&self->event);
  if (yaml_parser_parse (&self->parser, &self->event)) {
    self->line = self->event.start_mark.line + 1;
    return TRUE;
  }
  self->line = xcorr_text_file_line_number (self->file);
  if (parser->error != YAML_READER_ERROR)
    self->line = MIN (self->line, parser->problem_mark.line + 1);
  if (self->file_error != NULL)
    return xcorr_file_fail (error, "%s", self->file_error->message);
  if (parser->context != NULL)
    return xcorr_file_fail (error,
        "this is not YAML or JSON: %s, %s that starts on line %zu",
        parser->problem, parser->context, parser->context_mark.line + 1);
  return xcorr_file_fail (error, "this is not YAML or JSON: %s",
      parser->problem != NULL ? parser->problem : "it is too large");
}

static gboolean
read_alias (Reader *self, XcorrYamlNode **result, GError **error)
{
  const yaml_char_t *anchor = self->event.data.alias.anchor;

  *result = g_hash_table_lookup (self->anchors, anchor);
  if (*result == NULL)
    return xcorr_file_fail (
        error, "the alias *%.40s needs an anchor before it", anchor);
  self->n_aliased += (*result)->n_nodes;
  return self->n_aliased <= FREE_ALIASED + ALIASED_PER_NODE * self->n_written ||
      xcorr_file_fail (error,
          "aliases make the file over %d times as long; write their values out",
          ALIASED_PER_NODE);
}

/* Reads the node that the current event starts. */
static gboolean
read_node (Reader *self, guint depth, XcorrYamlNode **result, GError **error)
{
  const yaml_event_t *event = &self->event;

  if (event->type == YAML_ALIAS_EVENT)
    return read_alias (self, result, error);
  if (depth > MAX_DEPTH)
    return xcorr_file_fail (
        error, "lists and maps are nested more than %d deep", MAX_DEPTH);

  XcorrYamlNode *node = *result = g_new0 (XcorrYamlNode, 1);
  /* It is the first member for each kind of node. */
  g_autofree gchar *anchor = g_strdup ((gchar *) event->data.scalar.anchor);

  g_ptr_array_add (self->nodes, node);
  self->n_written++;
  node->line = self->line;
  node->n_nodes = 1;
  if (event->type == YAML_SCALAR_EVENT) {
    node->text = g_strdup ((gchar *) event->data.scalar.value);
  } else {
    node->kind = event->type == YAML_MAPPING_START_EVENT ? XCORR_YAML_MAP
                                                         : XCORR_YAML_LIST;
    node->items = g_ptr_array_new ();
  }
  while (node->items != NULL) {
    XcorrYamlNode *item;

    if (!next_event (self, error))
      return FALSE;
    if (event->type == YAML_MAPPING_END_EVENT ||
        event->type == YAML_SEQUENCE_END_EVENT)
      break;
    if (!read_node (self, depth + 1, &item, error))
      return FALSE;
    g_ptr_array_add (node->items, item);
    node->n_nodes += item->n_nodes;
  }
  if (anchor != NULL)
    g_hash_table_insert (self->anchors, g_steal_pointer (&anchor), node);
  return TRUE;
}

static gboolean
skip_events (Reader *self, guint count, GError **error)
{
  for (guint i = 0; i < count; i++)
    if (!next_event (self, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_map (Reader *self, XcorrYamlEntryFunc take, gpointer data, GError **error)
{
  /* The stream and the document start first. */
  if (!skip_events (self, 3, error))
    return FALSE;

  const gboolean is_map = self->event.type == YAML_MAPPING_START_EVENT;
  if (is_map && !next_event (self, error))
    return FALSE;
  if (!is_map || self->event.type == YAML_MAPPING_END_EVENT)
    return xcorr_file_fail (
        error, "the file must be a map with at least one `NAME:`");

  while (self->event.type != YAML_MAPPING_END_EVENT) {
    XcorrYamlNode *key, *value;

    if (!read_node (self, 0, &key, error) || !next_event (self, error) ||
        !read_node (self, 0, &value, error) ||
        !take (key, value, data, &self->line, error) ||
        !next_event (self, error))
      return FALSE;
    if (g_hash_table_size (self->anchors) == 0)
      g_ptr_array_set_size (self->nodes, 0);
  }
  return skip_events (self, 2, error) &&
      (self->event.type == YAML_STREAM_END_EVENT ||
          xcorr_file_fail (error,
              "a second document starts here; remove the `---` to join them"));
}

gboolean
xcorr_yaml_read_entries (
    const gchar *path, XcorrYamlEntryFunc take, gpointer data, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  g_autoptr (GPtrArray) nodes = g_ptr_array_new_with_free_func (free_node);
  g_autoptr (GHashTable) anchors =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader self = { .file = file, .nodes = nodes, .anchors = anchors };

  if (file == NULL)
    return FALSE;
  xcorr_text_file_allow_long_lines (file);
  if (!yaml_parser_initialize (&self.parser))
    return xcorr_file_fail (error, "there is no memory left to read %s", path);
  yaml_parser_set_input (&self.parser, feed, &self);

  const gboolean is_read = read_map (&self, take, data, error);
  if (!is_read)
    g_prefix_error (error, "%s, line %zu: ", path, MAX (self.line, 1));
  yaml_event_delete (&self.event);
  yaml_parser_delete (&self.parser);
  g_clear_error (&self.file_error);
  return is_read;
}
