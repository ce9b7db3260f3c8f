// The one dialog.

/** @import {Child} from "../dom.js" */

import { asRefusal } from "../api.js";
import { box, button, byId, element, present } from "../dom.js";
import { sync } from "../sync.js";

const dialog = () => /** @type {HTMLDialogElement} */ (byId("dialog"));

export const isDialogOpen = () => dialog().open;

export function closeDialog() {
  dialog().close();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

/** @param {string} title @param {Child[]} children */
export function showDialog(title, ...children) {
  const closer = button({ className: "quiet", ariaLabel: "Close", tabIndex: -1 }, closeDialog, "✕");
  const heading = box("row", element("h3", { className: "name", id: "dialog-title" }, title), closer);
  dialog().replaceChildren(
    heading,
    ...present(children),
    element("p", { id: "dialog-fault", className: "alarm", hidden: true }),
  );
  dialog().setAttribute("aria-labelledby", "dialog-title");
  if (!dialog().open) dialog().showModal();
  /** @type {HTMLElement | null} */ (
    dialog().querySelector("[autofocus]") ?? dialog().querySelector("input, select, button:not(.quiet)")
  )?.focus();
}

/** Enter in any of its fields runs it. @param {string} className @param {() => unknown} run @param {Child[]} children */
export function form(className, run, ...children) {
  const made = element("form", { className }, ...children);
  made.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  return made;
}

/** @param {string} words */
export const submitter = (words) => element("button", { className: "primary" }, words);

/** Do the dialog's work and close it, or else say in it why not. @param {() => Promise<unknown>} work */
export async function closingAfter(work) {
  dialog().inert = true;
  try {
    await work();
    await sync();
    closeDialog();
    return true;
  } catch (error) {
    Object.assign(byId("dialog-fault"), { hidden: false, textContent: asRefusal(error).message });
    return false;
  } finally {
    dialog().inert = false;
    if (dialog().open) dialog().querySelector("input")?.focus();
  }
}
