// Holds the rows still while someone works among them, so that a click lands on what it was aimed at.

import { find } from "./text.js";

// A pointer that has been left over the rows does not hold them all night.
const HOLD_MILLIS = 60000;

const list = find("#connectors");
// What was last pointed at or typed on, and when.
let anchor = null;
let touchedAt = 0;

function hold({ target }) {
  anchor = target === list ? anchor : target;
  touchedAt = performance.now();
}

export function release() {
  anchor = null;
}

export const isHeld = () => anchor !== null && performance.now() - touchedAt < HOLD_MILLIS;

// Makes a change, and scrolls so that what is held stays where it is on the screen.
export function keepingPlace(change) {
  const held = isHeld() && anchor.isConnected ? anchor : null;
  // A line may go with its task, and a row with its table.
  const candidates = held ? [held.closest(".line, .details > section"), held.closest(".connector")].filter(Boolean) : [];
  const tops = candidates.map((element) => element.getBoundingClientRect().top);
  document.documentElement.classList.toggle("held", isHeld());
  change();
  if (!isHeld()) {
    list.style.paddingTop = "";
    document.body.style.minHeight = "";
  }
  const index = candidates.findIndex((element) => element.isConnected);
  if (index < 0) return;
  const shift = candidates[index].getBoundingClientRect().top - tops[index];
  if (Math.abs(shift) < 1) return;
  // Where the page is too short to scroll that far, it gets room at the top or at the bottom.
  const wanted = scrollY + shift;
  list.style.paddingTop = `${(parseFloat(list.style.paddingTop) || 0) + Math.max(0, -wanted)}px`;
  document.body.style.minHeight = `${wanted + innerHeight}px`;
  scrollTo(scrollX, wanted);
}

for (const kind of ["pointerover", "pointermove", "pointerdown", "keyup"]) list.addEventListener(kind, hold);
// A finger leaves after each tap.
list.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && release());
