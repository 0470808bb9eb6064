/* What both back ends do for one template, or for one of its numbers. */
#pragma once

#include "kernels/projection/projection.h"
#include "kernels/runtime/trig.h"

XC_BEGIN_DECLS

typedef struct __attribute__ ((aligned (8))) {
  float real, imag;
} XcCoefficient;

/* A frequency is multiplied by
 * gain sin (2 pi (turns + turns_per_angstrom defocus)). */
typedef struct __attribute__ ((aligned (16))) {
  float gain; /* 0 beyond the band of the map */
  float turns;
  float turns_per_angstrom;
} XcTransfer;

/* The steps through the map's spectrum for one step of a slice's kx and ky. */
typedef struct {
  float along_x[3];
  float along_y[3];
  float defocus;
} XcSliceView;

/* Pointers are on the back end. */
typedef struct {
  const XcCoefficient *spectrum; /* [kz][ky][kx], of a cube */
  int32_t side;
  float to_spectrum[3][3];    /* from a slice's units of frequency */
  const XcTransfer *transfer; /* [kx][ky] */
  uint32_t length;            /* of a slice's transform */
  uint32_t n_frequencies;
  uint32_t size;
  const XcOrientation *orientations;
  XcTemplateGrid grid;

  /* One batch. */
  uint64_t first;
  uint32_t count;
  XcSliceView *views;
  XcCoefficient *slices; /* [template][kx][ky] */
  float *edge_means;
  XcTemplates output;
} XcSlicing;

XC_INLINE void
xc_choose_view (const XcSlicing *work, uint32_t index)
{
  const XcTemplateGrid *grid = &work->grid;
  const uint64_t number = work->first + index;
  const uint64_t turn = number / grid->n_defoci;
  const XcOrientation base = work->orientations[turn / grid->n_turns];
  const float psi =
      (float) (base.psi + grid->turn_step * (double) (turn % grid->n_turns));
  XcSliceView *view = &work->views[index];
  float sin_rot, cos_rot, sin_tilt, cos_tilt, sin_psi, cos_psi;

  xc_sincos_turns (base.rot / 360, &sin_rot, &cos_rot);
  xc_sincos_turns (base.tilt / 360, &sin_tilt, &cos_tilt);
  xc_sincos_turns (psi / 360, &sin_psi, &cos_psi);
  for (int axis = 0; axis < 3; axis++) {
    const float *row = work->to_spectrum[axis];
    /* The template's axes at psi = 0 point to growing tilt and rot. */
    const float south =
        cos_tilt * (cos_rot * row[0] + sin_rot * row[1]) - sin_tilt * row[2];
    const float east = cos_rot * row[1] - sin_rot * row[0];

    view->along_x[axis] = cos_psi * south + sin_psi * east;
    view->along_y[axis] = cos_psi * east - sin_psi * south;
  }
  view->defocus = (float) (grid->first_defocus +
      grid->defocus_step * (double) (number % grid->n_defoci));

  work->output.rot[index] = base.rot;
  work->output.tilt[index] = base.tilt;
  work->output.psi[index] = psi;
  work->output.defocus[index] = view->defocus;
}

XC_LOOP_INLINE XcCoefficient
xc_blend (XcCoefficient a, XcCoefficient b, float share_of_b)
{
  a.real += share_of_b * (b.real - a.real);
  a.imag += share_of_b * (b.imag - a.imag);
  return a;
}

XC_LOOP_INLINE XcCoefficient
xc_spectrum_between_columns (
    const XcSlicing *work, float x, int32_t row, int32_t section)
{
  const int32_t side = work->side, column = (int32_t) x;
  const size_t line = (size_t) (section < 0 ? section + side : section) * side +
      (size_t) (row < 0 ? row + side : row);
  const XcCoefficient *pair = work->spectrum + line * (side / 2 + 1) + column;

  return xc_blend (pair[0], pair[1], x - (float) column);
}

/* Trilinear, for 0 <= x and all three within half the side. */
XC_LOOP_INLINE XcCoefficient
xc_spectrum_at (const XcSlicing *work, float x, float y, float z)
{
  const int32_t row = (int32_t) floorf (y), section = (int32_t) floorf (z);
  XcCoefficient sections[2];

  for (int32_t i = 0; i < 2; i++)
    sections[i] =
        xc_blend (xc_spectrum_between_columns (work, x, row, section + i),
            xc_spectrum_between_columns (work, x, row + 1, section + i),
            y - (float) row);
  return xc_blend (sections[0], sections[1], z - (float) section);
}

XC_LOOP_INLINE float
xc_signed_frequency (uint32_t index, uint32_t length)
{
  return 2 * index < length ? (float) index : (float) index - (float) length;
}

XC_LOOP_INLINE XcCoefficient
xc_slice_at (const XcSlicing *work, const XcSliceView *view, uint32_t index)
{
  const XcTransfer transfer = work->transfer[index];
  const uint32_t column = index / work->length;
  const float kx = (float) column;
  const float ky =
      xc_signed_frequency (index - column * work->length, work->length);
  XcCoefficient value = { 0, 0 };
  float at[3], ctf, unused;

  if (transfer.gain == 0)
    return value;
  for (int axis = 0; axis < 3; axis++)
    at[axis] = kx * view->along_x[axis] + ky * view->along_y[axis];
  xc_sincos_turns (transfer.turns + transfer.turns_per_angstrom * view->defocus,
      &ctf, &unused);

  /* The half that is not stored is the conjugate of the opposite point. */
  const float side = at[0] < 0 ? -1.0F : 1.0F;
  value = xc_spectrum_at (work, side * at[0], side * at[1], side * at[2]);
  value.real *= transfer.gain * ctf;
  value.imag *= transfer.gain * ctf * side;
  return value;
}

/* What every @step-th pixel of each edge adds to the mean of the edges. */
XC_INLINE double
xc_share_of_edge_mean (
    const float *image, uint32_t size, uint32_t first, uint32_t step)
{
  const size_t last = size - 1;
  double sum = 0;

  for (size_t i = first; i < last; i += step)
    sum += (double) image[i] + image[i * size + last] +
        image[last * size + i + 1] + image[(i + 1) * size];
  return sum / (4 * (double) last);
}

bool xc_cut_slices_cpu (XcContext *context, const XcSlicing *work);
bool xc_cut_slices_cuda (XcContext *context, const XcSlicing *work);
bool xc_level_edges_cpu (XcContext *context, const XcSlicing *work);
bool xc_level_edges_cuda (XcContext *context, const XcSlicing *work);

XC_END_DECLS
