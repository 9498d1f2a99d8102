/* Cutting a row of costs into parts. */
#ifndef STOA_MESH_CHAIN_H
#define STOA_MESH_CHAIN_H

/** `sums[i]` is the cost of the first i of `count` items. Returns where each part starts, and then
 *  `count`; the caller frees that. No other cuts make the heaviest part lighter. */
int *chain_cut(const double *sums, int count, int parts);

#endif
