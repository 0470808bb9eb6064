/* Turns what the user asks for into the terms of the formulas. */
#pragma once

#include "kernels/paircount/ruler.h"

/* Checks @spec. The tables of @binner are kept in @storage. */
bool xc_binner_make (XcContext *context, const XcPairSpec *spec,
    XcBinner *binner, XcScratch *storage);
