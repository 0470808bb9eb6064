#include "plugin/files/leftovers.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room for our suffix within a file name's 255 bytes. */
#define MAX_STEM_BYTES 200
#define SUFFIX "-XXXXXX.partial"
#define MAX_OPEN_FOLDERS 8

/* Stands for all processes whose numbers mean to us what they mean to them. */
static const gchar *
own_realm (void)
{
  static gchar *realm;

  if (g_once_init_enter (&realm)) {
    g_autofree gchar *boot = NULL;
    struct stat space;
    const gboolean is_known = stat ("/proc/self/ns/pid", &space) == 0 &&
        g_file_get_contents (
            "/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);

    g_once_init_leave (&realm,
        is_known ? g_strdup_printf ("%.8s%x", boot, (guint) space.st_ino)
                 : g_strdup_printf ("%08x", g_random_int ()));
  }
  return realm;
}

gchar *
gst_xcorr_leftovers_template (const gchar *path)
{
  const gchar *slash = strrchr (path, '/');
  const gchar *name = slash != NULL ? slash + 1 : path;

  return g_strdup_printf ("%.*s%.*s.%s-%d" SUFFIX, (gint) (name - path), path,
      MAX_STEM_BYTES, name, own_realm (), (gint) getpid ());
}

static gboolean
is_of_a_dead_process (const gchar *name, const gchar *mark)
{
  const gchar *found = g_strrstr (name, mark);
  gchar *rest = NULL;

  if (found == NULL || !g_str_has_suffix (name, ".partial"))
    return FALSE;

  const guint64 process = g_ascii_strtoull (found + strlen (mark), &rest, 10);
  return strlen (rest) == strlen (SUFFIX) && process > 0 &&
      process <= G_MAXINT && kill ((pid_t) process, 0) != 0 && errno == ESRCH;
}

static int
remove_entry (
    const char *path, const struct stat *status, int kind, struct FTW *walk)
{
  return remove (path);
}

void
gst_xcorr_leftovers_sweep (const gchar *path)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  g_autofree gchar *mark = g_strdup_printf (".%s-", own_realm ());
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  for (const gchar *name;
       listing != NULL && (name = g_dir_read_name (listing)) != NULL;) {
    if (!is_of_a_dead_process (name, mark))
      continue;

    g_autofree gchar *leftover = g_build_filename (folder, name, NULL);
    struct stat status;
    if (lstat (leftover, &status) == 0 && status.st_uid == geteuid ())
      nftw (leftover, remove_entry, MAX_OPEN_FOLDERS,
          FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  }
}
