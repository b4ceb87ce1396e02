/** A child also recognises other copies of this package by this flag, and leaves them out. */
export const TOOLSET_FLAG = "subagents-toolset";
export const STRICT_FLAG = "subagents-strict";
