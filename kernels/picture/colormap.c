/* Each map but gray is a path through CIE L*C*h, whose lightness L* is even to
 * the eye. The paths stay within what sRGB can show. */
#include "kernels/picture/colormap.h"

#include <math.h>

typedef struct {
  double lightness;
  double chroma;
  double hue_degrees;
} Shade;

static Shade
shade_at (XcColormap map, unsigned index)
{
  const double t = index / (XC_N_COLORS - 1.0);
  const double from_middle = fabs (2 * t - 1);
  const double turn = (index + 0.5) / XC_N_COLORS;

  /* Dark violet through blue and green to yellow. */
  if (map == XC_COLORMAP_SEQUENTIAL)
    return (Shade){ 14 + 78 * t, 26 + 290 * pow (t - 0.4, 2) * (0.3 + 0.3 * t),
      315 - 215 * t };
  /* Blue through white to red. */
  if (map == XC_COLORMAP_DIVERGING)
    return (
        Shade){ 96 - 58 * from_middle, 54 * from_middle, t < 0.5 ? 286 : 28 };
  /* Once round the hues. Lightness rises and falls, so fringes show in gray. */
  return (Shade){ 64 - 16 * cos (2 * M_PI * turn), 29, 290 + 360 * turn };
}

static double
expand (double value)
{
  const double knee = 6.0 / 29;

  return value > knee ? value * value * value
                      : 3 * knee * knee * (value - 4.0 / 29);
}

static uint32_t
encode_srgb (double light)
{
  const double level =
      light > 0.0031308 ? 1.055 * pow (light, 1 / 2.4) - 0.055 : 12.92 * light;

  return (uint32_t) lrint (255 * fmin (fmax (level, 0), 1));
}

uint32_t
xc_colormap_color (XcColormap map, unsigned index)
{
  const uint32_t opaque = 0xff000000;

  if (map == XC_COLORMAP_GRAY)
    return opaque | index * 0x010101;

  const Shade shade = shade_at (map, index);
  const double hue = shade.hue_degrees * M_PI / 180;
  const double middle = (shade.lightness + 16) / 116;
  /* CIE XYZ, with the white D65. */
  const double x = 0.95047 * expand (middle + shade.chroma * cos (hue) / 500);
  const double y = expand (middle);
  const double z = 1.08883 * expand (middle - shade.chroma * sin (hue) / 200);

  return opaque | encode_srgb (3.2406 * x - 1.5372 * y - 0.4986 * z) << 16 |
      encode_srgb (-0.9689 * x + 1.8758 * y + 0.0415 * z) << 8 |
      encode_srgb (0.0557 * x - 0.2040 * y + 1.0570 * z);
}
