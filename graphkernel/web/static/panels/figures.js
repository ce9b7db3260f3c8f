// What the audit has shown so far.

/** @import {Audit, Estimate} from "../types.js" */

import { box, element, paragraph, span } from "../dom.js";

/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}`;

/** @param {string} name @param {Estimate | null} estimate */
function line(name, estimate) {
  if (!estimate) return box("row caption", span("name", name), span("faint", "too few clips"));
  const { value, low, high } = estimate;
  const interval = span("faint", `${percent(low)}–${percent(high)}`);
  return box("row caption", span("name", name), element("strong", {}, `${percent(value)}%`), interval);
}

/** @param {Audit} audit */
export function figuresOf({ figures, cautions }) {
  const heading = element("h2", {}, figures ? `From ${figures.n_clips} clips, with 95% intervals` : "Audit");
  if (!figures)
    return [heading, paragraph("caption faint", "With a model, figures appear after every ten answers.")];
  return [
    heading,
    line("The model's error", figures.error),
    ...Object.entries(figures.shares).map(([label, share]) => line(`Time in ${label}`, share)),
    figures.clips_needed > 0 &&
      paragraph("caption faint", `About ${figures.clips_needed} more clips would bring each within ±5.`),
    ...cautions.map((each) => paragraph("caption alarm", each)),
  ];
}
