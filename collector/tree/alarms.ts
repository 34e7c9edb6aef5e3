import { type Alert, isUrgent } from "../../shared/alert.ts";
import type { NodeId } from "../../shared/node.ts";
import type { AlertBoard } from "../alerts/board.ts";

/** Reports each node that gets its first alert above the level `warn`, and each that loses its last. */
export function watchAlarms(board: AlertBoard, changed: (node: NodeId, unwell: boolean) => void): void {
  const keysByNode = new Map<NodeId, Set<string>>();
  const note = ({ key, node, level, firedAt }: Alert, open: boolean): void => {
    if (node === undefined) return;
    const keys = keysByNode.get(node) ?? new Set();
    const before = keys.size > 0;
    if (open && firedAt !== undefined && isUrgent({ level })) keys.add(key);
    else keys.delete(key);
    if (keys.size > 0) keysByNode.set(node, keys);
    else keysByNode.delete(node);
    if (before !== keys.size > 0) changed(node, !before);
  };
  for (const alert of board.all()) note(alert, true);
  board.on("change", (alert) => note(alert, true)).on("end", (alert) => note(alert, false));
}
