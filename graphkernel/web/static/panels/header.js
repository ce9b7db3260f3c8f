// The top of the page: what is going on, whether all is saved, and why not.

import { commandButton } from "../commands.js";
import { button, chooser, element, fill, paragraph, span } from "../dom.js";
import { discard, outbox, post, sendAll } from "../outbox.js";
import { store } from "../store.js";
import { ask, showProblems } from "./questions.js";
import { showSettings } from "./settings.js";

export function drawHeader() {
  drawBanner();
  const { project } = store;
  if (!project) return;
  const { name, tier, tiers, problems, can_undo, can_redo } = project;
  fill("title", name, () => {
    document.title = `${name} – graphkernel`;
    return [name];
  });
  fill("tier", [tier, tiers], () => {
    /** @param {string} value */
    const choose = (value) => post("set_option", { option: "tier", value });
    return tiers.length > 1
      ? [
          span("faint", "Tier"),
          chooser(
            "Tier",
            tiers.map((each) => [each, each]),
            tier ?? tiers[0],
            choose,
          ),
        ]
      : [];
  });
  const activity = store.silence ? null : project.reading || project.learning;
  const isTrained = project.recordings.some((each) => each.predictions);
  fill("activity", [activity && [activity.stage, activity.share?.toFixed(2)], isTrained], () =>
    activity
      ? [activity.stage, element("progress", activity.share ? { value: activity.share } : {})]
      : [isTrained && !store.silence && "The model is up to date"],
  );
  const status = outbox.jobs.some((job) => job.hasFailed)
    ? "Not saved"
    : outbox.jobs.length
      ? "Saving…"
      : "✓ All saved";
  fill("saved", status, () => [span(status === "Not saved" ? "alarm" : "faint", status)]);
  fill("menu", [problems.length, can_undo, can_redo], () => [
    problems.length > 0 &&
      button({ className: "quiet alarm" }, showProblems, `⚠ ${problems.length} to look at`),
    commandButton("undo", "Undo", { className: "quiet", disabled: !can_undo }),
    commandButton("redo", "Redo", { className: "quiet", disabled: !can_redo }),
    button({ className: "quiet" }, showSettings, "Settings"),
    commandButton("audit", "Audit", { className: "quiet" }),
    commandButton("export", "Export", { className: "quiet" }),
    commandButton("help", "Keys", { className: "quiet" }),
  ]);
}

function drawBanner() {
  const [{ failure }, { silence }, obstacle] = [
    outbox,
    store,
    store.project?.obstacle ?? store.project?.hindrance,
  ];
  const count = outbox.jobs.some((job) => job.hasFailed)
    ? outbox.jobs.filter((job) => job.strokes.length).length
    : 0;
  fill("banner", [failure, count, silence, obstacle], () => {
    if (failure && count) {
      const lead = count === 1 ? "One edit is not saved yet. " : `${count} edits are not saved yet. `;
      return [
        paragraph("message", element("strong", {}, lead), failure.message),
        button({}, sendAll, "Save now"),
        button({}, discard, "Discard"),
      ];
    }
    if (failure)
      return [
        paragraph("message", element("strong", {}, "That was not done. "), failure.message),
        button({}, discard, "OK"),
      ];
    if (silence) return [paragraph("message", silence.message)];
    if (!obstacle) return [];
    return [
      paragraph("message", obstacle.message),
      obstacle.choices.length > 0 && button({}, () => ask("A question about your data", obstacle), "Answer"),
    ];
  });
}
