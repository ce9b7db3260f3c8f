// The labels with their time so far, whether more still help, and the recordings.

/** @import {Label, Listing} from "../types.js" */

import { commandButton } from "../commands.js";
import { box, button, byId, element, fill, inkOn, paragraph, span } from "../dom.js";
import { labelTarget } from "../editing.js";
import { changed, selection, store } from "../store.js";
import { openRecording } from "../sync.js";
import { formatLength } from "../times.js";
import { figuresOf } from "./figures.js";
import { chooseBrush, showLabel } from "./label-dialogs.js";

const BATCH = 8;
const MOST_BARS = 40;

export function drawSidebar() {
  const { project, open, isErasing } = store;
  if (!project) return;
  const { labels, recordings, corrections } = project;
  if (!labels.some((each) => each.name === store.brush)) store.brush = labels[0]?.name ?? null;
  fill("labels", [labels, store.brush, isErasing, project.needs_clock], () => labels.map(labelItem));
  fill("label-tools", [isErasing, labels.length > 0], () => [
    commandButton("create", "New label", { className: labels.length ? "item quiet" : "primary" }),
    labels.length > 0 &&
      button({ className: "item quiet", ariaCurrent: `${isErasing}` }, toggleEraser, "Eraser"),
  ]);
  const { audit } = project;
  fill("corrections", [corrections, audit?.figures, audit?.cautions], () =>
    audit ? figuresOf(audit) : corrections.length ? correctionsChart(corrections) : [],
  );
  const facts = recordings.map(({ name, labelled, is_broken }) => [name, labelled, is_broken]);
  fill("recordings", [facts, open?.listing.name], () => {
    queueMicrotask(() =>
      byId("recordings").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    );
    return recordings.map(recordingItem);
  });
}

/** @param {number} time */
const lengthText = (time) => (time ? formatLength(time, store.project?.needs_clock ?? false) : "");

function toggleEraser() {
  if (selection()) labelTarget("");
  else store.isErasing = !store.isErasing;
  changed();
}

/** @param {Label} label */
function labelItem(label) {
  const swatch = element("kbd", { className: "swatch" }, label.key.toUpperCase());
  Object.assign(swatch.style, { background: label.colour, color: inkOn(label.colour) });
  const isChosen = label.name === store.brush && !store.isErasing;
  const choose = () => (selection() ? labelTarget(label.name) : chooseBrush(label.name));
  return element(
    "li",
    {},
    button(
      { className: "item quiet", title: label.name, ariaCurrent: `${isChosen}` },
      choose,
      swatch,
      span("name", label.name),
      span("faint", lengthText(label.time)),
    ),
    button({ className: "more quiet", ariaLabel: `Change ${label.name}` }, () => showLabel(label), "⋯"),
  );
}

/** @param {Listing} recording */
function recordingItem({ name, labelled, is_broken }) {
  const go = () => {
    store.followsStretch = false;
    openRecording(name);
  };
  const properties = {
    className: "item quiet",
    title: name,
    ariaCurrent: `${name === store.open?.listing.name}`,
  };
  const detail = is_broken ? span("alarm", "⚠ labels") : span("faint", lengthText(labelled));
  return element("li", {}, button(properties, go, span("name", name), detail));
}

/** @param {number[]} shares  Of each finished stretch, in which the model had been wrong. */
function correctionsChart(shares) {
  /** @param {number[]} some */
  const percent = (some) => `${Math.round((100 * some.reduce((sum, each) => sum + each, 0)) / some.length)}%`;
  const bars = shares.slice(-MOST_BARS).map((share) => {
    const bar = element("span", { title: percent([share]) });
    bar.style.height = `${100 * share}%`;
    return bar;
  });
  const [latest, earlier] = [shares.slice(-BATCH), shares.slice(-2 * BATCH, -BATCH)];
  const last = latest.length > 1 ? `the last ${latest.length} stretches` : "the last stretch";
  const before = earlier.length > 2 ? `, and ${percent(earlier)} of the ${earlier.length} before` : "";
  return [
    element("h2", {}, "Do more labels still help?"),
    box("bars", ...bars),
    paragraph("caption", `You corrected ${percent(latest)} of ${last}${before}.`),
    paragraph("caption faint", "They were chosen to be hard, so this is not the error on the rest."),
  ];
}
