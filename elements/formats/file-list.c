#include "elements/formats/file-list.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "elements/formats/file-error.h"

static gint
compare_paths (gconstpointer a, gconstpointer b)
{
  return strverscmp (*(const gchar *const *) a, *(const gchar *const *) b);
}

/* Not glob(), which would read the brackets in a folder's name as a pattern. */
static void
match (const gchar *prefix, const gchar *pattern, GPtrArray *found)
{
  const gsize length = strcspn (pattern, "/");
  g_autofree gchar *step = g_strndup (pattern, length);
  g_autofree gchar *literal = g_strconcat (prefix, step, NULL);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  if (length == 0 || g_file_test (literal, G_FILE_TEST_EXISTS)) {
    g_ptr_array_add (paths, g_steal_pointer (&literal));
  } else {
    g_autoptr (GDir) folder = g_dir_open (*prefix ? prefix : ".", 0, NULL);

    for (const gchar *name;
         folder != NULL && (name = g_dir_read_name (folder));)
      if (fnmatch (step, name, FNM_PERIOD | FNM_NOESCAPE) == 0)
        g_ptr_array_add (paths, g_strconcat (prefix, name, NULL));
    g_ptr_array_sort (paths, compare_paths);
  }

  for (guint i = 0; i < paths->len; i++) {
    g_autofree gchar *inside = g_strconcat (paths->pdata[i], "/", NULL);

    if (pattern[length] != '\0')
      match (inside, pattern + length + 1, found);
    else if (*(gchar *) paths->pdata[i] != '\0')
      g_ptr_array_add (found, g_strdup (paths->pdata[i]));
  }
}

static gboolean
add_matches (const gchar *start, const gchar *end, GPtrArray *found)
{
  static const gchar *const endings[] = { "", ".0", ".0.hdf5" };
  const guint before = found->len;

  for (gsize i = 0; i < G_N_ELEMENTS (endings) && found->len == before; i++) {
    g_autofree gchar *pattern =
        g_strdup_printf ("%.*s%s", (gint) (end - start), start, endings[i]);

    match ("", pattern, found);
    /* A missing c[1].txt is not c1.txt: alone, brackets must find several. */
    if (found->len == before + 1 && strpbrk (pattern, "*?") == NULL &&
        !g_str_equal (found->pdata[before], pattern))
      g_ptr_array_remove_index (found, before);
  }
  return found->len > before;
}

/* Returns the end of the first entry that matches, which may hold commas. */
static const gchar *
add_entry (const gchar *start, GPtrArray *found)
{
  for (const gchar *from = start;; from++) {
    from = strchrnul (from, ',');
    if (add_matches (start, from, found))
      return from;
    if (*from == '\0')
      return NULL;
  }
}

/* Its rows would pair with themselves. */
static gboolean
check_distinct (const GPtrArray *paths, GError **error)
{
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  struct stat status;

  for (guint i = 0; i < paths->len; i++)
    if (stat (paths->pdata[i], &status) == 0 &&
        !g_hash_table_add (seen,
            g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
                (guint64) status.st_dev, (guint64) status.st_ino)))
      return xcorr_file_fail (error,
          "the location names the file %s twice; name it once",
          (gchar *) paths->pdata[i]);
  return TRUE;
}

GPtrArray *
xcorr_file_list_expand (const gchar *location, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);

  if (g_file_test (location, G_FILE_TEST_EXISTS)) {
    g_ptr_array_add (paths, g_strdup (location));
    return g_steal_pointer (&paths);
  }
  if (location[0] == '\0') {
    xcorr_file_fail (error, "the location is empty; name a file");
    return NULL;
  }
  for (const gchar *rest = location; *rest != '\0';
       rest += strspn (rest, ", ")) {
    const gchar *end = add_entry (rest, paths);

    if (end == NULL) {
      g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
          "cannot read %s: no file has or matches the name \"%.*s\"", location,
          (gint) strcspn (rest, ","), rest);
      return NULL;
    }
    rest = end;
  }
  return check_distinct (paths, error) ? g_steal_pointer (&paths) : NULL;
}

void
xcorr_file_list_add_parts (GPtrArray *paths, guint n_parts)
{
  const gchar *first = paths->pdata[0];
  const gchar *number = g_strrstr (first, ".0");

  if (paths->len > 1 || number == NULL || strchr (number, '/') != NULL ||
      (number[2] != '\0' && number[2] != '.'))
    return;
  for (guint i = 1; i < n_parts; i++) {
    gchar *path = g_strdup_printf (
        "%.*s.%u%s", (gint) (number - first), first, i, number + 2);

    g_ptr_array_add (paths, path);
    /* Opening it will fail, so a wild count makes no long list. */
    if (!g_file_test (path, G_FILE_TEST_EXISTS))
      break;
  }
}
