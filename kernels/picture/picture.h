/* Shrinks real arrays to pictures as their pieces arrive, and colours them. It
 * runs on the CPU, where pictures are wanted. */
#pragma once

#include "kernels/picture/colormap.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

typedef struct {
  XcFormat format;
  size_t rows;
  size_t columns;
  size_t max_size;   /* of the picture's longer side */
  size_t n_canvases; /* pictures that are gathered at once */
  /* Pieces are ranges of columns. Sums then run along columns, so that their
   * order does not depend on the cuts. */
  bool by_columns;
  double no_data; /* NaN if there is none */

  XcColormap map;
  double low; /* NaN for automatic, like @high */
  double high;
  double clip_fraction; /* of pixels beyond each automatic end */
  bool logarithmic;
  uint32_t no_data_color;
} XcPictureSettings;

/* All zeros is empty. */
typedef struct {
  XcPictureSettings settings;
  size_t step; /* samples along each side of a pixel */
  size_t height;
  size_t width;
  uint32_t colors[XC_N_COLORS];
  XcScratch canvases;
  XcScratch sorted;
} XcPicture;

/* Where colours go. A pixel has 3 or 4 bytes; a fourth takes alpha. */
typedef struct {
  uint8_t *data;
  size_t row_bytes;
  unsigned pixel_bytes;
  unsigned offsets[4]; /* of red, green, blue and alpha */
} XcPixels;

bool xc_picture_plan (
    XcContext *context, XcPicture *picture, const XcPictureSettings *settings);
void xc_picture_free (XcContext *context, XcPicture *picture);

/* Adds @samples, a dense array of the rows or columns [@start, @end). */
bool xc_picture_add (XcContext *context, XcPicture *picture, size_t canvas,
    const void *samples, size_t start, size_t end);
/* Colours what has been added, and leaves the canvas empty. */
bool xc_picture_paint (
    XcContext *context, XcPicture *picture, size_t canvas, XcPixels pixels);
/* Draws a red ring on painted pixels. All three numbers count samples. */
void xc_picture_mark (const XcPicture *picture, XcPixels pixels, double row,
    double column, double radius);

XC_END_DECLS
