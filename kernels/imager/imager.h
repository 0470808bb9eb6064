/* Takes the gridder's layers to images: the FFT, the sum over planes of w, and
 * the division by the window's transform and by the weights. */
#pragma once

#include "kernels/gridder/geometry.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* Pointers are the back end's. An image without weight is NaN, as is a pixel
 * beyond the sky when w is stacked. */
typedef struct {
  float *images;   /* [image][plane][y][x], without the PSF */
  double *weights; /* [image][plane], likewise */
  float *psf;      /* [image][y][x], if there is one */
} XcImages;

typedef struct XcImager XcImager;

XcImager *xc_imager_plan (XcContext *context, const XcGridGeometry *grid);
void xc_imager_free (XcContext *context, XcImager *plan);

/* Takes whole images' layers; or with w-stacking, the next layers of one image,
 * which start at its @first_layer. */
bool xc_imager_take (XcContext *context, XcImager *plan, const float *grids,
    size_t first_layer, size_t n_layers);
/* Writes the images whose last layers were just taken. @weights are the
 * gridder's, a row for each image. */
bool xc_imager_finish (XcContext *context, XcImager *plan,
    const double *weights, size_t n_images, const XcImages *output);
/* Multiplies finished @images by the gridder's @factors, which have their
 * shape. With @ends_in_pair the last two planes of each are one complex number.
 */
bool xc_imager_scale (XcContext *context, const XcImager *plan,
    const float *factors, bool ends_in_pair, size_t n_images, float *images);

XC_END_DECLS
