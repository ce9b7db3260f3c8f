// What the data leaves in doubt, and what could not be used.

/** @import {Choice, Problem} from "../types.js" */

import { act } from "../api.js";
import { box, button, element, paragraph, span } from "../dom.js";
import { store } from "../store.js";
import { closingAfter, form, isDialogOpen, showDialog } from "./dialog.js";

/** @type {Set<string>} A question comes up by itself only once. */
const asked = new Set();

/** Only what must be settled before any work. A dialog that came up during it would catch a key meant for it. */
export function askWhatIsInDoubt() {
  const { project } = store;
  if (!project || isDialogOpen() || (store.open && !store.followsStretch)) return;
  const problem = project.obstacle ?? (project.needs_clock ? project.questions.clock : null);
  if (!problem) asked.clear();
  if (!problem || asked.has(problem.message)) return;
  asked.add(problem.message);
  ask(problem.choices.length ? "A question about your data" : "The data cannot be opened", problem);
}

/** @param {string} title @param {Problem} problem @param {() => void} [onAnswer] */
export function ask(title, problem, onAnswer) {
  const canGoBack = problem === store.project?.obstacle && store.project.can_undo;
  showDialog(
    title,
    problemBox(problem, onAnswer),
    problem.choices.length > 0 &&
      paragraph("faint", "Your answer is kept in graphkernel.toml, for the commands too."),
    canGoBack &&
      box(
        "row",
        button({}, () => closingAfter(() => act("take_back", { again: false })), "Undo my last change"),
      ),
  );
}

export function showProblems() {
  showDialog("What could not be used", ...(store.project?.problems ?? []).map((each) => problemBox(each)));
}

/** @param {Problem} problem @param {() => void} [onAnswer] */
export function problemBox({ message, choices, file }, onAnswer) {
  const rows = choices.map((choice) => choiceRow(choice, onAnswer));
  return box("stack", file && element("strong", {}, file), paragraph("", message), ...rows);
}

/** @param {Choice} choice @param {() => void} [onAnswer] */
function choiceRow({ option, words, values, is_open }, onAnswer) {
  /** @param {string} value */
  const answer = async (value) =>
    (await closingAfter(() => act("set_option", { option, value }))) && onAnswer?.();
  if (option === "partial")
    return box(
      "row",
      button({}, () => answer(""), words),
    );
  const field = element("input", {
    ariaLabel: words,
    required: true,
    size: 12,
    placeholder: values.length ? "or type it" : "",
  });
  const buttons = values
    .slice(0, 12)
    .map((value) => button({ className: "primary" }, () => answer(value), value));
  const typed = is_open ? [field, element("button", {}, "OK")] : [];
  return form("row", () => answer(field.value), span("", words), ...buttons, ...typed);
}
