import type { Card } from "../power/notes.ts";
import type { Finding } from "./finding.ts";

/** The name comes from the node, and may end up in a command that somebody pastes. */
const deviceIn = ({ device }: Card): string => (/^\w[\w.-]*$/.test(device) ? device : "DEVICE");

/** What is wrong with a card whose Wake-on-LAN is not known to be on. */
export function cardTrouble(card: Card): Pick<Finding, "message" | "remedy" | "command"> {
  if (card.wakeOnLan === "off") {
    return {
      message: `Wake-on-LAN is off on ${deviceIn(card)}`,
      remedy: "switch it on at every boot, and in the firmware (docs/troubleshooting.md)",
      command: `ethtool -s ${deviceIn(card)} wol g`,
    };
  }
  return {
    message: "the card's Wake-on-LAN setting cannot be read",
    remedy:
      'install ethtool; or, if you know that it wakes, give the node "wakeOnLan": true in the collector\'s config',
  };
}
