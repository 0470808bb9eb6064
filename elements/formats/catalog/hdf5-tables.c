#include "elements/formats/catalog/hdf5-tables.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-sources.h"

#define MAX_LISTED 40

typedef struct {
  const gchar *path;
  const gchar *root;
  /* From the path of each table to those of its datasets. */
  GHashTable *tables;
  /* From the path of a group to the error for a link in it. */
  GHashTable *broken;
  /* From the path of a group to those of its lists of texts. */
  GHashTable *texts;
} Search;

static void
add (GHashTable *tables, const gchar *table, const gchar *dataset)
{
  GPtrArray *datasets = g_hash_table_lookup (tables, table);

  if (datasets == NULL) {
    datasets = g_ptr_array_new_with_free_func (g_free);
    g_hash_table_insert (tables, g_strdup (table), datasets);
  }
  g_ptr_array_add (datasets, g_strdup (dataset));
}

static hid_t
try_to_open (hid_t file, const gchar *name)
{
  hid_t object;

  H5E_BEGIN_TRY
  object = H5Oopen (file, name, H5P_DEFAULT);
  H5E_END_TRY;
  return object;
}

static herr_t
note_link (hid_t group, const char *name, const H5L_info_t *link, void *data)
{
  Search *search = data;
  g_autofree gchar *path = g_build_path ("/", search->root, name, NULL);
  g_autofree gchar *parent = g_path_get_dirname (path);
  GError *fault = NULL;

  if (!xcorr_hdf5_check_depth (name))
    return 1;

  const hid_t object = try_to_open (group, name);
  if (object < 0) {
    if (!xcorr_hdf5_check_link (group, name, search->path, &fault))
      g_hash_table_insert (search->broken, g_steal_pointer (&parent), fault);
    return 0;
  }
  if (link->type == H5L_TYPE_EXTERNAL && !xcorr_hdf5_note_file (object, &fault))
    g_hash_table_insert (search->broken, g_strdup (search->root), fault);
  if (H5Iget_type (object) == H5I_DATASET) {
    const hid_t type = H5Dget_type (object);
    const hid_t space = H5Dget_space (object);
    const gint rank = H5Sget_simple_extent_ndims (space);
    const H5T_class_t kind = H5Tget_class (type);

    if (kind == H5T_COMPOUND && rank == 1)
      add (search->tables, path, path);
    else if ((rank == 1 || rank == 2) &&
        (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM))
      add (search->tables, parent, path);
    else if (rank == 1 && kind == H5T_STRING)
      add (search->texts, parent, path);
    H5Sclose (space);
    H5Tclose (type);
  }
  H5Oclose (object);
  return 0;
}

static gchar *
list_tables (GHashTable *tables)
{
  g_autoptr (GList) names =
      g_list_sort (g_hash_table_get_keys (tables), (GCompareFunc) strcmp);
  GString *list = g_string_new (NULL);
  guint count = 0;

  for (const GList *each = names; each != NULL && count <= MAX_LISTED;
       each = each->next, count++) {
    const GPtrArray *datasets = g_hash_table_lookup (tables, each->data);
    const gchar *name = datasets->len == 1 ? datasets->pdata[0] : each->data;

    g_string_append_printf (list, "%s%s", count > 0 ? ", " : "",
        count < MAX_LISTED ? name : "and more");
  }
  return g_string_free (list, FALSE);
}

static GPtrArray *
choose (const Search *search, const gchar *path, const gchar *missing,
    GError **error)
{
  GPtrArray *own = g_hash_table_lookup (search->tables, search->root);
  const guint count = g_hash_table_size (search->tables);
  g_autoptr (GList) all = g_hash_table_get_values (search->tables);
  g_autofree gchar *list = list_tables (search->tables);

  if (missing == NULL && count == 1)
    return g_ptr_array_ref (all->data);
  if (missing == NULL && own != NULL && own->len > 1)
    return g_ptr_array_ref (own);

  if (count == 0 && g_hash_table_size (search->broken) == 0)
    (void) xcorr_file_fail (
        error, "%s has no columns of numbers under %s", path, search->root);
  else if (missing != NULL)
    (void) xcorr_file_fail (
        error, "dataset=%s is not in %s, which has: %s", missing, path, list);
  else
    (void) xcorr_file_fail (error,
        "%s holds several tables; set dataset to one of: %s", path, list);
  return NULL;
}

/* What cannot be opened may be a column, such as the weights, or the table that
 * is meant. Only columns in the root itself outrank all that lies deeper. */
static gboolean
check_links (const Search *search, GError **error)
{
  const GPtrArray *own = g_hash_table_lookup (search->tables, search->root);
  g_autoptr (GList) all = g_hash_table_get_values (search->broken);
  const GError *fault = all == NULL || (own != NULL && own->len > 1)
      ? g_hash_table_lookup (search->broken, search->root)
      : all->data;

  if (fault != NULL)
    g_set_error (error, fault->domain, fault->code, "%s%s", fault->message,
        g_hash_table_contains (search->broken, search->root)
            ? ""
            : ". If the table is elsewhere, set dataset");
  return fault == NULL;
}

/* They make no table, but one may be called `weight`. */
static void
add_texts (const Search *search, GPtrArray *datasets)
{
  g_autofree gchar *group = g_path_get_dirname (datasets->pdata[0]);
  const GPtrArray *texts = g_hash_table_lookup (search->texts, group);

  for (guint i = 0; texts != NULL && i < texts->len; i++)
    g_ptr_array_add (datasets, g_strdup (texts->pdata[i]));
}

GPtrArray *
xcorr_hdf5_find_table (hid_t file, const gchar *path, const gchar *wanted,
    gboolean *is_absent, GError **error)
{
  g_autofree gchar *root = g_canonicalize_filename (wanted ? wanted : "/", "/");
  g_autoptr (GHashTable) tables = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) broken = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_error_free);
  g_autoptr (GHashTable) texts = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  const hid_t object = try_to_open (file, root);
  Search search = { path, object >= 0 ? root : "/", tables, broken, texts };

  *is_absent = FALSE;
  if (object < 0 && !xcorr_hdf5_check_link (file, root, path, error))
    return NULL;
  if (object >= 0 && H5Iget_type (object) == H5I_DATASET)
    add (tables, root, root);
  else
    H5Lvisit (object >= 0 ? object : file, H5_INDEX_NAME, H5_ITER_INC,
        note_link, &search);
  if (object >= 0)
    H5Oclose (object);
  if (object >= 0 && !check_links (&search, error))
    return NULL;
  *is_absent = object < 0 || g_hash_table_size (tables) == 0;

  GPtrArray *datasets =
      choose (&search, path, object < 0 ? wanted : NULL, error);
  if (datasets != NULL && datasets->len > 1)
    add_texts (&search, datasets);
  return datasets;
}
