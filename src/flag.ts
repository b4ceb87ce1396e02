/** A child also knows any copy of this package by this flag, wherever that is installed. */
export const TOOLSET_FLAG = "subagents-toolset";
export const STRICT_FLAG = "subagents-strict";
