import { combined, difference, factsOf, isMissing, level, percent, type Formula } from "./derive.ts";

/** A filesystem that states no size, as another account's FUSE mount does, has not run out of space. */
const ifSized = (formula: Formula): Formula =>
  combined(formula, level("size_kb"), (value, size) => (size > 0 ? value : NaN));

const size = ifSized(level("size_kb", 1024));
const used = difference(size, level("free_kb", 1024));
const available = ifSized(level("available_kb", 1024));
/** As `df` has it: the space reserved for root counts as neither used nor available. */
const usedPercent = combined(used, available, (taken, left) => percent(taken, taken + left));
const inodesPercent = combined(difference(level("inodes"), level("inodes_free")), level("inodes"), percent);

export const filesystemFacts = factsOf("filesystem", "mount", [
  ["filesystem.usedPercent", "percent", "Space in use, as df computes it", usedPercent],
  ["filesystem.usedBytes", "bytes", "Space in use", used],
  ["filesystem.availableBytes", "bytes", "Space that an ordinary account can still fill", available],
  ["filesystem.sizeBytes", "bytes", "Size, with the space reserved for root", size],
  ["filesystem.inodesUsedPercent", "percent", "Inodes in use; missing where they have no limit", inodesPercent],
  ["filesystem.readOnly", "boolean", "It is mounted read-only, or became so after an error", level("read_only")],
  ["filesystem.stuck", "boolean", "It does not answer, as when its server is gone", level("stuck")],
  ["filesystem.unreadable", "boolean", "It is stuck, stale or closed to the agent's account", isMissing("size_kb")],
]);
