/** Our one command-line flag. A child also knows any copy of this package by it, wherever that is installed. */
export const TOOLSET_FLAG = "subagents-toolset";
