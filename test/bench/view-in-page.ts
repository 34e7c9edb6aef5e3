// What the view's benchmark runs inside the page. It is text, since the rest of the tests compile without the DOM's types.

/** A reading of this fact is the moment at which its node took it, so whoever shows it can time it. */
export const STAMP_FACT = "users.loggedIn";
export const STAMP_MODULUS = 1e9;

/** Calls back once the frame that holds the present state of the page has been painted. */
const afterPaint = `(then) => requestAnimationFrame(() => {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = then;
  port2.postMessage(0);
})`;

/** Sets `usefulAt` to the time from navigation until rows with readings, or the heat map, are on the screen. */
export const WATCH_FIRST_PAINT = `window.usefulAt = new Promise((resolve) => {
  setTimeout(resolve, 60000, Infinity);
  const observer = new MutationObserver(() => {
    if (!document.querySelector("[data-node] .cpu .bar, .map canvas")) return;
    observer.disconnect();
    (${afterPaint})(() => resolve(performance.now()));
  });
  observer.observe(document, { childList: true, subtree: true });
})`;

/** Gives the delay of each stamp that reaches the table, in ms. */
export const timeStamps = (forMs: number): string => `new Promise((resolve) => {
  const delays = [];
  const observer = new MutationObserver((changes) => {
    const texts = changes.map(({ target }) => target).filter((text) => text.parentElement?.matches(".other > span"));
    const stamps = texts.map((text) => Number(text.data.replaceAll(",", ""))).filter((stamp) => stamp >= 0);
    (${afterPaint})(() => delays.push(...stamps.map((stamp) => (Date.now() - stamp) % ${STAMP_MODULUS})));
  });
  observer.observe(document.querySelector(".fleet"), { characterData: true, subtree: true });
  setTimeout(() => (observer.disconnect(), resolve(delays)), ${forMs});
})`;

/** Scrolls down and up again as fast as a flick of the wheel, and gives the length of each frame in ms. */
export const scroll = (frames: number): string => `(async () => {
  const lengths = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0, step = 80; frame < ${frames}; frame++) {
    const before = scrollY;
    scrollBy(0, step);
    if (scrollY === before) step = -step;
    const time = await new Promise(requestAnimationFrame);
    lengths.push(time - last);
    last = time;
  }
  return lengths;
})()`;

/** The bytes of script that the page has fetched, as they travelled. */
export const SCRIPT_BYTES = `performance.getEntriesByType("resource")
  .filter(({ name }) => name.endsWith(".js"))
  .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0)`;
