/* Space is halved at the boxes' faces until each cell is filled by one box, or
 * meets at most one. */
#include "kernels/randoms/footprint.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLED_FACES 15

typedef struct {
  XcContext *context;
  const XcSkyBox *boxes;
  XcSkyBox *pieces;
  size_t n_pieces;
  size_t capacity;
} Union;

/* A cell, and the numbers of the boxes that meet it. */
typedef struct {
  XcSkyBox bounds;
  size_t *members;
  size_t n_members;
} Cell;

static XcSkyBox
overlap_of (const XcSkyBox *a, const XcSkyBox *b)
{
  XcSkyBox both;

  for (int axis = 0; axis < 3; axis++) {
    both.lo[axis] = XC_MAX (a->lo[axis], b->lo[axis]);
    both.hi[axis] = XC_MIN (a->hi[axis], b->hi[axis]);
  }
  return both;
}

static bool
is_empty (XcSkyBox box)
{
  return box.lo[0] >= box.hi[0] || box.lo[1] >= box.hi[1] ||
      box.lo[2] >= box.hi[2];
}

static bool
add_piece (Union *self, XcSkyBox piece)
{
  if (self->n_pieces == self->capacity) {
    XcSkyBox *pieces =
        realloc (self->pieces, 2 * self->capacity * sizeof *pieces);

    if (pieces == NULL)
      return xc_fail (&self->context->error, XC_ERROR_MEMORY,
          "its boxes cut each other into more pieces than memory holds");
    self->pieces = pieces;
    self->capacity *= 2;
  }
  self->pieces[self->n_pieces++] = piece;
  return true;
}

/* Gives the faces of @box that cross @bounds on @axis, and their number. */
static size_t
find_faces (
    const XcSkyBox *box, const XcSkyBox *bounds, int axis, double faces[2])
{
  size_t count = 0;

  if (box->lo[axis] > bounds->lo[axis])
    faces[count++] = box->lo[axis];
  if (box->hi[axis] < bounds->hi[axis])
    faces[count++] = box->hi[axis];
  return count;
}

/* Of an even sample of the @n_faces on @axis. */
static double
median_face (const Union *self, const Cell *cell, int axis, size_t n_faces)
{
  const size_t step = XC_DIV_UP (n_faces, SAMPLED_FACES);
  double sample[SAMPLED_FACES] = { 0 };
  size_t n_sampled = 0;
  size_t n_seen = 0;

  for (size_t i = 0; i < cell->n_members; i++) {
    double faces[2];
    const size_t count =
        find_faces (&self->boxes[cell->members[i]], &cell->bounds, axis, faces);

    for (size_t face = 0; face < count; face++) {
      if (n_seen++ % step != 0)
        continue;

      size_t place = n_sampled++;
      for (; place > 0 && sample[place - 1] > faces[face]; place--)
        sample[place] = sample[place - 1];
      sample[place] = faces[face];
    }
  }
  return sample[n_sampled / 2];
}

static bool fill_cell (Union *self, Cell cell);

static bool
halve_cell (Union *self, const Cell *cell, int axis, double face)
{
  Cell low = *cell;
  Cell high = *cell;

  low.bounds.hi[axis] = high.bounds.lo[axis] = face;
  return fill_cell (self, low) && fill_cell (self, high);
}

/* @cell comes with its parent's members, and moves its own to the front. */
static bool
fill_cell (Union *self, Cell cell)
{
  const size_t n_candidates = cell.n_members;
  size_t n_faces[3] = { 0 };

  cell.n_members = 0;
  for (size_t i = 0; i < n_candidates; i++) {
    const size_t member = cell.members[i];
    const XcSkyBox *box = &self->boxes[member];
    const size_t n_before = n_faces[0] + n_faces[1] + n_faces[2];

    if (is_empty (overlap_of (box, &cell.bounds)))
      continue;
    for (int axis = 0; axis < 3; axis++)
      n_faces[axis] += find_faces (box, &cell.bounds, axis, (double[2]){ 0 });
    if (n_faces[0] + n_faces[1] + n_faces[2] == n_before)
      return add_piece (self, cell.bounds);
    cell.members[i] = cell.members[cell.n_members];
    cell.members[cell.n_members++] = member;
  }
  if (cell.n_members <= 1)
    return cell.n_members == 0 ||
        add_piece (
            self, overlap_of (&self->boxes[cell.members[0]], &cell.bounds));

  /* A footprint is often the same at every redshift, or differs in patches,
   * so the sky is cut first. */
  int axis =
      n_faces[XC_SKY_RA] > n_faces[XC_SKY_SIN_DEC] ? XC_SKY_RA : XC_SKY_SIN_DEC;
  if (n_faces[axis] == 0)
    axis = XC_SKY_REDSHIFT;
  return halve_cell (
      self, &cell, axis, median_face (self, &cell, axis, n_faces[axis]));
}

XcSkyBox *
xc_sky_boxes_separate (XcContext *context, const XcSkyBox *boxes, size_t *count)
{
  Union self = { .context = context, .boxes = boxes, .capacity = *count + 1 };
  Cell all = {
    { { INFINITY, INFINITY, INFINITY }, { -INFINITY, -INFINITY, -INFINITY } },
    xc_host_alloc (*count * sizeof (size_t), &context->error),
    *count,
  };

  self.pieces = xc_host_alloc (self.capacity * sizeof *boxes, &context->error);
  for (size_t i = 0; all.members != NULL && i < *count; i++) {
    all.members[i] = i;
    for (int axis = 0; axis < 3; axis++) {
      all.bounds.lo[axis] = fmin (all.bounds.lo[axis], boxes[i].lo[axis]);
      all.bounds.hi[axis] = fmax (all.bounds.hi[axis], boxes[i].hi[axis]);
    }
  }
  if (all.members == NULL || self.pieces == NULL || !fill_cell (&self, all)) {
    free (self.pieces);
    self.pieces = NULL;
  }
  free (all.members);
  *count = self.n_pieces;
  return self.pieces;
}
