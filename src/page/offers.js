// The keys that a view offers, as buttons.

import { button, make } from "./dom.js";

/** @type {Record<string, string>} */
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageDown: "PgDn",
  PageUp: "PgUp",
  Backspace: "Bksp",
  " ": "Space",
};

/** @type {(key: string) => string} */
export const keyName = (key) => KEY_NAMES[key] ?? key;

/** @type {(key: string) => HTMLElement} */
export const drawKey = (key) => make("kbd", { "aria-hidden": "true" }, keyName(key));

/** @type {(text: string) => string} */
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * A button for each offer of a single key. A pair of keys scrolls or steps, which has controls of its own.
 * @type {(offers: Offer[], press: (key: string) => void) => Child}
 */
export function drawOffers(offers, press) {
  return offers.map(({ keys: [key, opposite], label }) => {
    const attributes = { class: key === "Enter" && "primary" };
    return !opposite && button([capitalized(label), drawKey(key)], () => press(key), attributes);
  });
}

/**
 * The small buttons at the end of a dialog's item. A keyboard has their keys, so Tab does not stop at them.
 * @type {(offers: Offer[], press: (key: string) => void) => Child}
 */
export function drawItemOffers(offers, press) {
  const buttons = offers.flatMap(({ keys, label }) => {
    if (keys[0] === "Enter" || keys[0] === "ArrowUp") return [];
    return keys.map((key) => {
      const name = keys.length > 1 ? `${capitalized(label)} ${keyName(key)}` : capitalized(label);
      return button(keys.length > 1 ? keyName(key) : name, () => press(key), { tabindex: -1, "aria-label": name });
    });
  });
  return buttons.length > 0 && make("span", { class: "controls" }, buttons);
}
