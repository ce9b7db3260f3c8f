// What `?` shows.

/** @import {Command} from "../commands.js" */

import { box, element, paragraph, span } from "../dom.js";
import { showDialog } from "./dialog.js";

/** @type {Record<string, string>} */
const NAMES = {
  " ": "Space",
  arrowleft: "←",
  arrowright: "→",
  arrowup: "↑",
  arrowdown: "↓",
  escape: "Esc",
  pageup: "Page Up",
  pagedown: "Page Down",
};
const MOUSE = [
  ["Paint the chosen label", "Drag on your labels"],
  ["Erase", "Drag with the right button"],
  ["Move a boundary", "Drag it"],
  ["Select", "Drag on the signal, or click a bout"],
  ["Zoom", "Wheel, or pinch"],
  ["Pan", "Shift and wheel, or drag the times"],
];

/** @param {string} key */
export const keyName = (key) => NAMES[key] ?? key.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

/** @param {Record<string, Record<string, Command>>} groups */
export function showHelp(groups) {
  /** @param {string} words @param {string[]} keys */
  const line = (words, keys) =>
    paragraph("line", span("words", words), ...keys.map((key) => element("kbd", {}, keyName(key))));
  const sections = Object.entries(groups).map(([heading, commands]) =>
    box(
      "",
      element("h2", {}, heading),
      heading === "Labels" &&
        line("Give the highlighted time a label, and choose that label", ["1", "2", "…"]),
      ...Object.values(commands).map(({ words, keys }) => line(words, keys)),
    ),
  );
  const mouse = MOUSE.map(([what, how]) => paragraph("line", span("words", what), how));
  showDialog("Keys", box("keys", ...sections, box("", element("h2", {}, "The mouse"), ...mouse)));
}
