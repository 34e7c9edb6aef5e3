/** A class that is held once. It stands apart from the form's schema, which the page must not load. */
export const BLANK = {
  title: "",
  room: "",
  seats: null,
  worker: "",
  image: "",
  extraDays: 0,
  days: [],
  everyWeeks: 1,
  until: null,
};
