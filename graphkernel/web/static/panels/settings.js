// The dialogs on how the data is read and shown.

import { act } from "../api.js";
import { box, chooser, element, paragraph, span } from "../dom.js";
import { changed, store } from "../store.js";
import { shownChannels } from "../timeline/picture.js";
import { closingAfter, form, showDialog, submitter } from "./dialog.js";
import { problemBox } from "./questions.js";

const MOST_CHANNELS = 32;

export function showSettings() {
  if (!store.project) return;
  const { questions, background, is_partial, needs_clock } = store.project;
  const now = background
    ? `Now it is “${background}”.`
    : is_partial
      ? "Now it is just not labelled yet."
      : "";
  const clock = questions.clock && {
    ...questions.clock,
    message: needs_clock
      ? questions.clock.message
      : "Another clock leaves your labels at their times, and so may move them to other rows.",
  };
  showDialog(
    "Settings",
    problemBox({ ...questions.blank, message: `${questions.blank.message} ${now}` }),
    clock && problemBox(clock),
  );
}

export function showChannels() {
  const boxes = (store.open?.description.channels ?? []).map(({ name }, place) => {
    const check = element("input", { type: "checkbox", checked: shownChannels().includes(place) });
    check.onchange = () => {
      const others = shownChannels().filter((each) => each !== place);
      const chosen = check.checked ? [...others, place].sort((one, other) => one - other) : others;
      if (chosen.length && chosen.length <= MOST_CHANNELS) store.channels = chosen;
      else check.checked = !check.checked;
      changed();
    };
    return element("label", {}, check, span("name", name));
  });
  const fits = element("input", {
    type: "checkbox",
    checked: store.fitsTraces ?? Boolean(store.open?.description.points.length),
  });
  fits.onchange = () => {
    store.fitsTraces = fits.checked;
    changed();
  };
  showDialog(
    "Channels",
    paragraph("faint", "The model uses them all, whichever you look at."),
    box("choices", ...boxes),
    element(
      "label",
      { className: "row" },
      fits,
      "Scale each to what is in view, and not to the whole recording",
    ),
  );
}

export function showVideo() {
  if (!store.open || !store.project) return;
  const { listing, description } = store.open;
  const names = store.project.videos.map((name) => /** @type {[string, string]} */ ([name, name]));
  const video = chooser("Video", [["", "None"], ...names], description.video?.file ?? "");
  video.className = "name";
  const offset = element("input", {
    type: "number",
    step: "any",
    required: true,
    ariaLabel: "Offset",
    value: `${description.video?.offset ?? 0}`,
  });
  const save = () =>
    closingAfter(() =>
      act("pair_video", { recording: listing.name, video: video.value, offset: offset.valueAsNumber }),
    );
  showDialog(
    `The video of ${listing.name}`,
    form(
      "stack",
      save,
      box("row", span("field", "File"), video),
      box("row", span("field", "Offset"), offset, description.clock === "rows" ? "rows" : "seconds"),
      paragraph(
        "faint",
        "How long after the recording's start the video starts. If the video starts first, it is negative.",
      ),
      box("row ending", submitter("Save")),
    ),
  );
}
