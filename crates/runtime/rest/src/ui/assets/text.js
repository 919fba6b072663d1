// Words and numbers. Whatever comes from the worker goes in through textContent, so markup stays text.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const find = (selector, within = document) => within.querySelector(selector);
export const copy = (template) => find(template).content.firstElementChild.cloneNode(true);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (number, otherwise = "unknown") => (number === null ? otherwise : compact.format(number));

// Text that has not changed stays selected.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function writeOrHide(element, text) {
  write(element, text ?? "");
  element.hidden = !text;
}

export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

// In the reader's zone, with the date unless it is today's.
export function clock(millis) {
  const time = new Date(millis);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}
