const MINUTE_MS = 60_000;
/** No weekly class is held this near the demo's start, so that its pool has nodes to switch off. */
const QUIET_MINUTES = 60;
const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** Each with its days, its hours and the share of the lab that it needs. */
const CLASSES = [
  { title: "Computer networks", days: [1, 3], from: 9, to: 11, share: 1 },
  { title: "Operating systems", days: [2, 4], from: 10, to: 13, share: 0.8 },
  { title: "Databases", days: [1, 4], from: 14, to: 16, share: 0.6 },
  { title: "Statistics", days: [2, 3], from: 15, to: 17, share: 1 },
  { title: "Programming contest", days: [5], from: 9, to: 14, share: 0.8 },
  { title: "Open lab", days: [0, 6], from: 10, to: 12, share: 0.4 },
  { title: "Thesis clinic", days: [4], from: 15, to: 18, share: 0.4 },
];

const two = (number: number): string => String(number).padStart(2, "0");
const clockOf = (time: Date): string => `${two(time.getHours())}:${two(time.getMinutes())}`;

/** The timetable of a lab with so many seats, as CSV. */
export function weekOfClasses(seats: number, now: Date): string {
  const minute = now.getHours() * 60 + now.getMinutes();
  const rows = CLASSES.flatMap(({ title, days, from, to, share }) =>
    days
      .filter((day) => day !== now.getDay() || minute + QUIET_MINUTES < from * 60 || minute > to * 60)
      .map((day) => `${DAYS[day]},${two(from)}:00,${two(to)}:00,${title},B12,${Math.ceil(share * seats) || 1}\n`),
  );
  return `day,start,end,title,room,seats\n${rows.join("")}`;
}

/** A row for a class that begins with the next minute. */
export function classAboutToBegin(seats: number, now: number): string {
  const [start, end] = [new Date(now + MINUTE_MS), new Date(now + 46 * MINUTE_MS)];
  const date = `${start.getFullYear()}-${two(start.getMonth() + 1)}-${two(start.getDate())}`;
  return `${date},${clockOf(start)},${clockOf(end)},Workshop,B12,${seats}\n`;
}
