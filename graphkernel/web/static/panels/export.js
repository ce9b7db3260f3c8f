// Exports, which the browser saves as downloads once the learner has made them.

import { act } from "../api.js";
import { box, button, element, paragraph, toast } from "../dom.js";
import { store } from "../store.js";
import { closingAfter, showDialog } from "./dialog.js";
import { ask } from "./questions.js";

const KINDS = [
  ["bouts", "Bouts", "A table with a row for each bout: your labels, and predictions for the rest."],
  ["summary", "Summary", "Each label's time and bouts in each recording, for R or pandas."],
  ["report", "Report", "One page on what the recordings hold, and how far to trust it."],
  ["model", "Model", "To label other recordings with graphkernel predict."],
];

/** @type {Set<string>} */
const awaited = new Set();

export function showExport() {
  /** @param {string} kind */
  const order = (kind) =>
    closingAfter(async () => {
      awaited.add(await act("export", { kind }));
      toast("The download starts when it is ready. You can go on meanwhile.");
    });
  const leftOut = store.project?.problems.flatMap((each) => each.file ?? []) ?? [];
  showDialog(
    "Export",
    paragraph(
      "faint",
      "Your labels are in their files already. For an export the model is trained afresh, exactly as graphkernel train would.",
    ),
    ...KINDS.map(([kind, name, words]) =>
      box(
        "row",
        button({ className: "field" }, () => order(kind), name),
        words,
      ),
    ),
    leftOut.length > 0 &&
      paragraph(
        "alarm",
        `These could not be read, so they or their labels are left out: ${leftOut.join(", ")}.`,
      ),
  );
}

export function deliverExports() {
  for (const id of awaited) {
    const made = store.project?.exports[id];
    if (!made) continue;
    awaited.delete(id);
    if (made.failure) ask(`${made.name} could not be made`, made.failure);
    else element("a", { href: `api/exports/${id}`, download: made.name }).click();
  }
}
