import { combined, difference, factsOf, isMissing, level, percent, valueAt, type Formula } from "./derive.ts";

/** A filesystem that states no size, as another account's FUSE mount does, has not run out of space. */
const ifSized = (formula: Formula): Formula =>
  combined(formula, level("size_kb"), (value, size) => (size > 0 ? value : NaN));

const size = ifSized(level("size_kb", 1024));
const used = difference(size, level("free_kb", 1024));
const available = ifSized(level("available_kb", 1024));
/**
 * As `df` has it: the space reserved for root counts as neither used nor available.
 * One function and not a chain, since rules read it for every mount each second.
 */
const usedPercent: Formula = (placeOf) => {
  const [all, free, left] = [placeOf("size_kb"), placeOf("free_kb"), placeOf("available_kb")];
  return (sample) => {
    const taken = Math.max(0, valueAt(sample, all) - valueAt(sample, free));
    return valueAt(sample, all) > 0 ? percent(taken, taken + valueAt(sample, left)) : NaN;
  };
};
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
