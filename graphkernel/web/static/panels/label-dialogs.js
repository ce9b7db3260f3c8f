// Making a label, and changing one.

/** @import {Label} from "../types.js" */

import { act } from "../api.js";
import { box, button, chooser, element, paragraph, span } from "../dom.js";
import { seek, stepThroughBouts } from "../loop.js";
import { changed, store } from "../store.js";
import { closeDialog, closingAfter, form, showDialog, submitter } from "./dialog.js";

/** @param {string} value */
const nameField = (value) =>
  element("input", { ariaLabel: "Name", className: "name", value, required: true, maxLength: 200 });

/** @param {string} label */
export function chooseBrush(label) {
  Object.assign(store, { brush: label, isErasing: false });
  changed();
}

export function showNewLabel() {
  const name = nameField("");
  const create = () => closingAfter(async () => chooseBrush(await act("create_label", { name: name.value })));
  showDialog("New label", form("row", create, name, submitter("Create")));
}

/** @param {Label} label */
export function showLabel(label) {
  const { labels = [], keys = [], palette = [] } = store.project ?? {};
  const name = nameField(label.name);
  const colour = element("input", { type: "color", ariaLabel: "Any colour", value: label.colour });
  /** @param {string} key @returns {[string, string]} */
  const keyOption = (key) => {
    const owner = labels.find((each) => each.key === key && each !== label && each.name !== label.name);
    return [key, owner ? `${key.toUpperCase()} (swap with ${owner.name})` : key.toUpperCase()];
  };
  const key = chooser("Key", [...keys.map(keyOption), ["", "None"]], label.key);
  const others = labels.filter((each) => each.name !== label.name).map((each) => each.name);
  const merging = paragraph("faint");
  name.oninput = () => {
    merging.textContent = others.includes(name.value.trim())
      ? `This merges “${label.name}” into “${name.value.trim()}”. You can undo it.`
      : "";
  };
  const into = chooser(
    "Merge into",
    [["", "Merge into…"], ...others.map((each) => /** @type {[string, string]} */ ([each, each]))],
    "",
    (other) => {
      name.value = other || label.name;
      name.dispatchEvent(new Event("input"));
    },
  );
  const swatches = palette.slice(0, 12).map((each) => {
    const made = button({ className: "swatch", ariaLabel: `Colour ${each}` }, () =>
      Object.assign(colour, { value: each }),
    );
    made.style.background = each;
    return made;
  });

  const save = () =>
    closingAfter(async () => {
      if (key.value !== label.key || colour.value !== label.colour) {
        await act("restyle_label", { name: label.name, key: key.value, colour: colour.value });
      }
      if (name.value !== label.name)
        chooseBrush(await act("rename_label", { old: label.name, new: name.value }));
    });
  /** @param {string} words @param {() => void} run */
  const leaveFor = (words, run) =>
    button(
      { disabled: !label.time },
      () => {
        closeDialog();
        chooseBrush(label.name);
        run();
      },
      words,
    );

  showDialog(
    label.name,
    form(
      "stack",
      save,
      box("row", span("field", "Name"), name, others.length > 0 && into),
      merging,
      box("row", span("field", "Key"), key),
      box("row", span("field", "Colour"), ...swatches, colour),
      box(
        "row",
        leaveFor("Find more of it", () => seek(label.name)),
        leaveFor("Step through its bouts", () => stepThroughBouts(true)),
        span("name"),
        !label.time &&
          button({}, () => closingAfter(() => act("remove_label", { name: label.name })), "Remove"),
        submitter("Save"),
      ),
    ),
  );
}
