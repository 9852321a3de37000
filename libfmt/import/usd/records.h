/* The transcript of a composed stage (modules/usd writes it): a graph of prims and their values at
 * one time. A prim's properties come before it, and links lead only to earlier prims, which are
 * numbered from 0. The last prim is the root.
 *
 * Beside its attributes and primvars, a prim may have what OpenUSD computes:
 *
 *     transform     16 doubles by columns, to its parent      children, subsets   links
 *     toWorld       the same to the stage, for a light        prototype           a link
 *     tint          a light's colour temperature, as RGB      material            a link
 *     transforms    of a point instancer's instances          prototypes          links
 *     mask          0 for each instance that is hidden        metersPerUnit, upAxis   of the root
 *     keyTimes      in seconds from the start                 keyTransforms       at those times
 */
#ifndef SCB_IMPORT_USD_RECORDS_H
#define SCB_IMPORT_USD_RECORDS_H

#include "import/helper/records.h"

/* For numbers, the record's `number` is how many make an element. */
enum {
    USD_PRIM = HELPER_FIRST_OWN_KIND, /* The text is its type, and the data is empty. */
    USD_FLOATS,                       /* For a primvar, the text is its interpolation. */
    USD_DOUBLES,
    USD_INTEGERS,
    USD_STRING,
    USD_LINKS, /* UINT32_MAX: broken. For a shader's input, the text is the output it takes. */
    USD_ASSET  /* The text is the path as written, or else that of a packaged file, whose
                  first mention has its bytes as the data. */
};

enum { USD_NAME, USD_DATA, USD_TEXT, USD_LAYER /* The file that names an asset. */ };

#endif
