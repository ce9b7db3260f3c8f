// The person's say on a label's bouts. The dialog leaves the predictions in sight, where each change shows.

import { box, chooser, element, paragraph, span } from "../dom.js";
import { post } from "../outbox.js";
import { store } from "../store.js";
import { showDialog } from "./dialog.js";
import { chooseBrush } from "./label-dialogs.js";

export function showBoutRules() {
  const { labels = [], needs_clock } = store.project ?? {};
  const label = labels.find((each) => each.name === store.brush);
  if (!label) return;
  const unit = needs_clock ? "rows" : "seconds";

  /** @param {string} rule @param {string} name @param {string} meaning @param {Partial<HTMLInputElement>} limits */
  const row = (rule, name, meaning, limits = { step: "any" }) => {
    const value = `${label.rules[rule] ?? ""}`;
    const field = element("input", {
      type: "number",
      className: "number",
      ariaLabel: name,
      min: "0",
      placeholder: "none",
      value,
      ...limits,
    });
    field.onchange = () => {
      if (field.reportValidity())
        post("set_rule", { label: label.name, rule, value: field.value ? field.valueAsNumber : null });
    };
    return box("row", span("field", name), field, span("faint", meaning));
  };

  const names = labels.map(({ name }) => /** @type {[string, string]} */ ([name, name]));
  const choose = (/** @type {string} */ name) => {
    chooseBrush(name);
    showBoutRules();
  };
  showDialog(
    "Bouts",
    box(
      "stack beside-the-work",
      box("row", span("field", "Label"), chooser("Label", names, label.name, choose)),
      row("threshold", "Threshold", "Lower misses less, and higher invents less", { max: "1", step: "0.01" }),
      row("min_bout", "Shortest", `The least length of a bout, in ${unit}`),
      row("merge_gap", "Join", `Bouts up to so many ${unit} apart become one`),
      paragraph("faint", "These need no training. They are kept in graphkernel.toml, for the commands too."),
    ),
  );
}
