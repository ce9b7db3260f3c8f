// Every key, in one table. The help and the buttons are made from it too.

import { toggleAudit } from "./audit.js";
import { button, keycap } from "./dom.js";
import { accept, labelTarget, pullBoundary, takeBack } from "./editing.js";
import { finish, seek, showStretch, skip, stepThroughBouts, stepThroughDoubts } from "./loop.js";
import { stepFrame, togglePlaying } from "./media/player.js";
import { isDialogOpen } from "./panels/dialog.js";
import { showExport } from "./panels/export.js";
import { keyName, showHelp } from "./panels/help.js";
import { showNewLabel } from "./panels/label-dialogs.js";
import { lengthOf } from "./spans.js";
import { changed, store } from "./store.js";
import { moveCursor, pan, setView, stepCursor, stepRecording, stepToBoundary, zoom } from "./view.js";

/**
 * @typedef {object} Command
 * @property {string[]} keys  As `event.key` has them, in lower case. `run` gets the place of the one pressed.
 * @property {string} words
 * @property {(place: number, withShift: boolean) => void} run
 * @property {boolean} [repeats]  Whether holding the key does it again.
 */

/** @param {number} place */
const wayOf = (place) => (place % 2 ? 1 : -1);

/** @satisfies {Record<string, Record<string, Command>>} */
export const COMMANDS = {
  "The loop": {
    finish: { keys: ["enter"], words: "Done: go to the next stretch", run: finish },
    skip: { keys: ["s"], words: "Skip this stretch", run: skip },
    accept: { keys: ["a"], words: "Accept the predictions that you see", run: accept },
    stretch: { keys: ["f"], words: "Back to the stretch", run: showStretch },
    more: {
      keys: ["m"],
      words: "Find more of the chosen label, or stop that",
      run: () => seek(store.project?.sought === store.brush ? null : store.brush),
    },
    bouts: {
      keys: ["b"],
      words: "Next predicted bout of the chosen label. With Shift, back",
      run: (_, withShift) => stepThroughBouts(!withShift),
    },
    doubts: {
      keys: ["u"],
      words: "Next of the least sure bouts. With Shift, back",
      run: (_, withShift) => stepThroughDoubts(!withShift),
    },
  },
  Labels: {
    create: { keys: ["n"], words: "New label", run: showNewLabel },
    erase: { keys: ["backspace", "delete"], words: "Erase", run: () => labelTarget("") },
    boundary: { keys: ["/"], words: "Move the nearest boundary to the cursor", run: pullBoundary },
    undo: { keys: ["ctrl+z"], words: "Undo. With Shift, redo", run: (_, withShift) => takeBack(withShift) },
    redo: { keys: ["ctrl+y"], words: "Redo", run: () => takeBack(true) },
    audit: { keys: ["x"], words: "Audit: check random clips, blind. Or leave that", run: toggleAudit },
    export: { keys: ["e"], words: "Export", run: showExport },
    help: { keys: ["?"], words: "These keys", run: () => showHelp(COMMANDS) },
  },
  "The cursor. With Shift, these select": {
    move: {
      keys: ["arrowleft", "arrowright"],
      words: "A little way",
      run: (place, withShift) => stepCursor((wayOf(place) * lengthOf(store.view)) / 100, withShift),
      repeats: true,
    },
    frame: {
      keys: [",", ".", "<", ">"],
      words: "One frame or sample",
      run: (place) => stepFrame(wayOf(place), place > 1),
      repeats: true,
    },
    edge: {
      keys: ["[", "]", "{", "}"],
      words: "To the next boundary, yours or predicted",
      run: (place) => stepToBoundary(wayOf(place), place > 1),
      repeats: true,
    },
    ends: {
      keys: ["home", "end"],
      words: "To the start or the end",
      run: (place, withShift) =>
        store.open && moveCursor(store.open.listing[place ? "end" : "start"], withShift),
    },
    unselect: { keys: ["escape"], words: "Select nothing", run: () => moveCursor(store.cursor, false) },
  },
  "The view": {
    play: { keys: [" "], words: "Play, or pause and put the cursor there", run: togglePlaying },
    zoom: {
      keys: ["arrowup", "arrowdown", "+", "-"],
      words: "Zoom in or out",
      run: (place) => zoom(1.5 ** wayOf(place), store.cursor),
      repeats: true,
    },
    pan: {
      keys: ["pageup", "pagedown"],
      words: "Earlier or later",
      run: (place) => pan(0.8 * wayOf(place)),
      repeats: true,
    },
    whole: { keys: ["o"], words: "The whole recording", run: () => setView(-Infinity, Infinity) },
    recording: {
      keys: ["k", "j"],
      words: "The recording before, or the next",
      run: (place) => stepRecording(wayOf(place)),
    },
  },
};

/** @type {Record<string, Command>} */
const BY_NAME = Object.assign({}, ...Object.values(COMMANDS));

/** A button that does what a key does, and shows that key.
 * @param {string} name @param {string} words @param {Partial<HTMLButtonElement>} [properties] */
export function commandButton(name, words, properties = {}) {
  const { run, keys, words: title } = BY_NAME[name];
  const cap = !keys[0].startsWith("ctrl") && keycap(keyName(keys[0]));
  return button({ title, ...properties }, () => run(0, false), words, cap);
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const focus = /** @type {HTMLElement} */ (event.target);
  const isTaken = focus.matches(
    [" ", "Enter"].includes(event.key) ? "input, select, button" : "input, select",
  );
  // For a moment after the dialog has closed, the focus is still in it.
  if (isDialogOpen() || (isTaken && !focus.closest("dialog"))) return;
  const isAltGraph = event.getModifierState("AltGraph") || (event.altKey && /^[[\]{}]$/.test(event.key));
  if (event.altKey && !isAltGraph) return;
  const key = `${(event.ctrlKey || event.metaKey) && !isAltGraph ? "ctrl+" : ""}${event.key.toLowerCase()}`;
  const label = store.project?.labels.find((each) => each.key === key);
  const command = Object.values(BY_NAME).find((each) => each.keys.includes(key));
  if (!label && !command) return;
  event.preventDefault();
  if (event.repeat && !command?.repeats) return;
  if (label) labelTarget(label.name);
  else command?.run(command.keys.indexOf(key), event.shiftKey);
  changed();
}
