import { Refusal } from "../../shared/refusal.ts";
import { suggest } from "../../shared/suggest.ts";
import type { Entry, Listing } from "./entry.ts";
import { plain } from "./words.ts";
import { remembered } from "./zone.ts";

/** A dash between digits stays, since 1-12 is not 11-2. */
export const roomKey = (name: string): string => plain(name).replaceAll(/[ _]|(?<!\d)[-.]|[-.](?!\d)/g, "");

/** Whether a cell such as "Room B 12 (PC lab), B14" names a room. "Lab 2" and "B12 A" are not "Lab" and "B12". */
function names(cell: string, key: string): boolean {
  if (roomKey(cell) === key) return true;
  return cell.split(/[,;/&+|:()[\]\n]| [-–] /).some((piece) => {
    const words = plain(piece).split(" ").map(roomKey);
    return words.some((_, from) => {
      let [joined, next] = ["", from];
      while (next < words.length && joined.length < key.length) joined += words[next++];
      return joined === key && !/^(\d|[a-df-xz]$)/.test(words[next] ?? "");
    });
  });
}

/** The classes in any of the rooms. A room that the file never names is more likely a slip than an empty room. */
export function inRooms(file: string, { entries, rooms }: Listing, wanted: readonly string[], someDo = false): Entry[] {
  if (someDo && rooms.size === 0) return entries;
  const known = [...rooms];
  const keys = wanted.map(roomKey);
  const absentees = wanted.filter((_, index) => !known.some((cell) => names(cell, keys[index]!)));
  const [absent] = absentees;
  if (absent !== undefined && (!someDo || absentees.length === wanted.length)) {
    const remedy = known.length > 0 ? suggest(absent, known) : '; it names no rooms, so leave "room" out';
    throw new Refusal(`${file}: no class is in the room "${absent}"${remedy}`);
  }
  const isWanted = remembered((cell: string) => keys.some((key) => names(cell, key)));
  return entries.filter(({ room, likelyRoom }) => isWanted(room ?? likelyRoom ?? ""));
}
