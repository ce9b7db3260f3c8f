// The bar that says what to do now.

/** @import {Audit, Project} from "../types.js" */

import { addClips } from "../audit.js";
import { commandButton } from "../commands.js";
import { box, button, element, fill, paragraph } from "../dom.js";
import { isAtStretch, seek } from "../loop.js";
import { clipped, lengthOf } from "../spans.js";
import { store, stretchHere } from "../store.js";
import { formatLength } from "../times.js";

export function drawTask() {
  const { project, open } = store;
  if (!project) return;
  const here = stretchHere();
  const isThere = isAtStretch() || (here !== null && clipped(here, store.view) !== null);
  if (project.audit) {
    drawAuditTask(project, project.audit, isThere);
    return;
  }
  const [heading, advice] = wordsFor(project, isThere);
  const { stretch, sought, background } = project;
  fill(
    "task",
    [heading, advice, isThere, Boolean(stretch), sought, background, Boolean(open?.edition)],
    () => [
      box("name", element("h3", { className: "heading name" }, heading), paragraph("faint name", advice)),
      sought !== null && button({}, () => seek(null), "Stop looking for it"),
      commandButton("accept", "Accept", { disabled: !open?.edition }),
      isThere && commandButton("skip", "Skip"),
      stretch && commandButton("finish", isThere ? "Done" : "Go there", { className: "primary" }),
    ],
  );
}

/** @param {Project} project @param {boolean} isThere */
function wordsFor(
  { stretch, sought, labels, background, is_choosing, n_passed, needs_clock, obstacle },
  isThere,
) {
  if (obstacle) return ["The data is not open yet", ""];
  if (!stretch && is_choosing) {
    return [
      sought === null ? "Choosing what to label next…" : `Looking for more of “${sought}”…`,
      "Meanwhile you can look around, and label anywhere.",
    ];
  }
  if (!stretch) return ["There is nothing to suggest", "You can still label anywhere."];
  const what = `${formatLength(lengthOf(stretch), needs_clock)} of ${stretch.recording}`;
  const heading =
    sought === null ? `Stretch ${n_passed + 1}: ${what}` : `Is there “${sought}” in these ${what}?`;
  if (!isThere) return [heading, "This is what to label next."];
  if (labels.every((each) => each.name === background))
    return [heading, "Press N to name what you see. Each label gets a key."];
  if (background) return [heading, `Mark each event. What you leave blank is “${background}”.`];
  return [
    heading,
    "A label's key labels the highlighted time. Where the label changes, put the cursor there first.",
  ];
}

/** @param {Project} project @param {Audit} audit @param {boolean} isThere */
function drawAuditTask({ stretch, background }, { n_clips, n_answered }, isThere) {
  const heading = stretch
    ? `Audit, clip ${n_answered + 1} of ${n_clips}: what is it?`
    : `All ${n_clips} clips are answered`;
  const advice = stretch
    ? "One key answers it. Predictions are hidden, and answers are never trained on."
    : "The report and the summary now have corrected figures.";
  const canEnd = !isThere || store.draft.length > 0 || background;
  fill("task", [heading, isThere, canEnd], () => [
    box("name", element("h3", { className: "heading name" }, heading), paragraph("faint name", advice)),
    commandButton("audit", "Leave the audit"),
    !stretch && button({}, addClips, "Add clips"),
    stretch && commandButton("skip", "Cannot tell"),
    stretch && canEnd && commandButton("finish", isThere ? "Done" : "Go there", { className: "primary" }),
  ]);
}
