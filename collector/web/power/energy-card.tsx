import type { JSX } from "preact";
import type { EnergyReport } from "../../pools/energy-report.ts";
import { formatNumber, MISSING } from "../format.ts";
import { Card } from "../parts/card.tsx";
import { addDays, formatDay } from "./local-time.ts";

export function formatEnergy(kWh: number | null | undefined): string {
  if (typeof kWh !== "number") return MISSING;
  return Math.abs(kWh) < 1 ? `${formatNumber(kWh * 1000)} Wh` : `${formatNumber(kWh)} kWh`;
}

/** `report` has a row for each day. */
export function EnergyCard({ report }: { report: EnergyReport | undefined }): JSX.Element {
  if (!report || report.total.usedKWh === null) {
    const why = report?.rows.length
      ? 'No watts are known for these nodes. Give them "watts" in the collector\'s config.'
      : "Nothing has been recorded yet.";
    return (
      <Card title="Energy">
        <p class="empty">{report ? why : "Loading…"}</p>
      </Card>
    );
  }
  const { from, to, rows, total } = report;
  const days: string[] = [];
  for (let day = from; day <= to; day = addDays(day, 1)) days.push(day);
  const most = Math.max(...rows.map(({ usedKWh, savedKWh }) => (usedKWh ?? 0) + (savedKWh ?? 0))) || 1;
  const share = (kWh: number | null | undefined): { height: string } => ({ height: `${(100 * (kWh ?? 0)) / most}%` });
  const legend = (
    <small class="power-legend">
      <span>
        <i class="used" /> used {formatEnergy(total.usedKWh)}
      </span>
      <span>
        <i class="saved" /> saved {formatEnergy(total.savedKWh)}
      </span>
    </small>
  );
  return (
    <Card title="Energy" aside={legend}>
      <div class="padded">
        <ul class="power-bars" aria-label="Energy by day">
          {days.map((day) => {
            const row = rows.find(({ name }) => name === day);
            const said = `${formatDay(day)}: ${row ? `used ${formatEnergy(row.usedKWh)}, saved ${formatEnergy(row.savedKWh)}` : "nothing recorded"}`;
            return (
              <li key={day} title={said}>
                <span class="unseen">{said}</span>
                <i class="saved" style={share(row?.savedKWh)} />
                <i class="used" style={share(row?.usedKWh)} />
              </li>
            );
          })}
        </ul>
        <p class="power-axis muted">
          <span>{formatDay(from)}</span>
          <span>up to {formatEnergy(most)} a day</span>
          <span>{formatDay(to)}</span>
        </p>
        <small>
          Saved is what the nodes would have drawn idling while they were switched off.
          {total.unknownHours >= 1 &&
            ` ${formatNumber(total.unknownHours)} node-hours in an unknown state count for neither.`}
          {total.hoursWithoutWatts >= 1 && ` ${formatNumber(total.hoursWithoutWatts)} node-hours have no known watts.`}
        </small>
      </div>
    </Card>
  );
}
