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
 *     isDisplaced   of a material, by a shader of its own
 *     keyTimes      in seconds from the start                 keyTransforms       at those times
 *
 * A skeleton's joints are children of it. A skinned mesh is in its bind pose, and has:
 *
 *     joints        links                                     toWorld             as above
 *     inverseBinds  from the bind pose to each joint          jointMaps           and to the stage
 *     jointIndices  and jointWeights: a row for each point    skinningMethod
 *     shapes        links to prims with offsets and pointIndices
 *     shapeWeights  one for each shape                        shapeKeys           at shapeTimes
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
    /* The text is the path as written, or else that of a packaged file, whose first mention has
     * its bytes as the data or follows its tiles. */
    USD_ASSET,
    USD_TILE /* A packaged file like that. The number is its UDIM. */
};

enum { USD_NAME, USD_DATA, USD_TEXT, USD_LAYER /* The file that names an asset. */ };

#endif
