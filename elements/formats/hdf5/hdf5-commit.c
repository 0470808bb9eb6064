#include "elements/formats/hdf5/hdf5-commit.h"

#include <string.h>

/* The smallest that Linux has. */
#define PAGE_BYTES 4096
/* In a node of a version 1 B-tree, after "TREE" and its type. */
#define LEVEL_OFFSET 5

typedef struct {
  haddr_t address;
  gsize size;
  guint8 bytes[];
} Node;

struct XcorrHdf5Commit {
  guint8 head[PAGE_BYTES];
  gsize head_used;
  gsize superblock_size;
  haddr_t committed_end;
  GHashTable *nodes; /* by address */
};

XcorrHdf5Commit *
xcorr_hdf5_commit_new (void)
{
  XcorrHdf5Commit *commit = g_new0 (XcorrHdf5Commit, 1);

  commit->nodes =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  return commit;
}

void
xcorr_hdf5_commit_free (XcorrHdf5Commit *commit)
{
  g_hash_table_unref (commit->nodes);
  g_free (commit);
}

haddr_t
xcorr_hdf5_commit_allocate (
    XcorrHdf5Commit *commit, H5FD_mem_t kind, hsize_t size, haddr_t *end)
{
  const gboolean is_superblock = commit->head_used == 0;
  haddr_t address = *end = MAX (*end, PAGE_BYTES);

  if (is_superblock)
    commit->superblock_size = size;
  if ((is_superblock || kind == H5FD_MEM_OHDR) &&
      size <= PAGE_BYTES - commit->head_used) {
    commit->head_used += size;
    return commit->head_used - size;
  }
  if (kind == H5FD_MEM_BTREE && address % PAGE_BYTES + size > PAGE_BYTES)
    address += PAGE_BYTES - address % PAGE_BYTES;
  *end = address + size;
  return address;
}

gboolean
xcorr_hdf5_commit_hold (XcorrHdf5Commit *commit, H5FD_mem_t kind,
    haddr_t address, gsize size, gconstpointer bytes)
{
  if (address + size <= PAGE_BYTES) {
    memcpy (commit->head + address, bytes, size);
    return TRUE;
  }
  if (kind != H5FD_MEM_BTREE || address >= commit->committed_end ||
      size <= LEVEL_OFFSET)
    return FALSE;

  Node *node = g_malloc (sizeof *node + size);
  node->address = address;
  node->size = size;
  memcpy (node->bytes, bytes, size);
  g_hash_table_replace (commit->nodes, &node->address, node);
  return TRUE;
}

gboolean
xcorr_hdf5_commit_recall (
    const XcorrHdf5Commit *commit, haddr_t address, gsize size, gpointer bytes)
{
  const Node *node = g_hash_table_lookup (commit->nodes, &address);

  if (address >= PAGE_BYTES && node == NULL)
    return FALSE;

  /* HDF5 reads past the end of an object header whose size it does not know. */
  memset (bytes, 0, size);
  if (node != NULL)
    memcpy (bytes, node->bytes, MIN (size, node->size));
  else
    memcpy (bytes, commit->head + address, MIN (size, PAGE_BYTES - address));
  return TRUE;
}

static gint
put_parents_first (gconstpointer a, gconstpointer b)
{
  return ((const Node *) b)->bytes[LEVEL_OFFSET] -
      ((const Node *) a)->bytes[LEVEL_OFFSET];
}

void
xcorr_hdf5_commit_apply (XcorrHdf5Commit *commit, haddr_t end,
    XcorrHdf5WriteFunc write, gpointer user_data)
{
  g_autoptr (GList) nodes =
      g_list_sort (g_hash_table_get_values (commit->nodes), put_parents_first);

  /* It has the file's end, past which a reader follows no address. */
  write (user_data, 0, commit->superblock_size, commit->head);
  for (const GList *link = nodes; link != NULL; link = link->next) {
    const Node *node = link->data;

    write (user_data, node->address, node->size, node->bytes);
  }
  write (user_data, 0, PAGE_BYTES, commit->head);
  g_hash_table_remove_all (commit->nodes);
  commit->committed_end = end;
}
