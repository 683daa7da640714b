/* Unsorted input sends transactions past their masters, and the rejects can stop a run before it has read as
 * far as the break in order. So after a failure, this looks for that cause. */
#pragma once

#include "partition/work.h"

/* Samples the inputs, and fails with a break in order if the samples lead to one. */
bool bl_disorder_spot_check(bl_work *work, bl_error *error);
