// Making elements. Text only ever becomes a text node, so that no label or file name can be markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...present(children));
  return made;
}

/** @param {Child[]} children */
export const present = (children) => children.flatMap((child) => child || []);

/** @param {string} className @param {Child[]} children */
export const span = (className, ...children) => element("span", { className }, ...children);

/** @param {string} className @param {Child[]} children */
export const box = (className, ...children) => element("div", { className }, ...children);

/** @param {string} className @param {Child[]} children */
export const paragraph = (className, ...children) => element("p", { className }, ...children);

/** @param {string} key */
export const keycap = (key) => element("kbd", { ariaHidden: "true" }, key);

/** @param {Partial<HTMLButtonElement>} properties @param {() => unknown} run @param {Child[]} children */
export function button(properties, run, ...children) {
  const made = element("button", { type: "button", ...properties, onclick: () => run() }, ...children);
  // If a click left the focus here, Enter and Space would press it again instead of doing their work.
  made.onmousedown = (event) => event.preventDefault();
  return made;
}

/** @param {string} name @param {[string, string][]} options  Each value and its words.
 * @param {string} value @param {(value: string) => void} [choose] */
export function chooser(name, options, value, choose) {
  const made = element(
    "select",
    { ariaLabel: name },
    ...options.map(([value, words]) => element("option", { value }, words)),
  );
  made.value = value;
  made.onchange = () => {
    if (!made.closest("dialog")) made.blur();
    choose?.(made.value);
  };
  return made;
}

/** @type {Map<string, string>} */
const filledWith = new Map();

/** Fill an element anew, but only if the `facts` have changed: the focus and open menus survive the rest.
 * @param {string} id @param {unknown} facts @param {() => Child[]} make */
export function fill(id, facts, make) {
  const key = JSON.stringify(facts);
  if (filledWith.get(id) === key) return;
  filledWith.set(id, key);
  byId(id).replaceChildren(...present(make()));
}

/** Black or white, whichever reads better. @param {string} colour  Like #0072b2. */
export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#10151c" : "#ffffff";
}

let toastTimer = 0;

/** A passing word on why a key did nothing, or on what it did. @param {string} text */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 2000 + 35 * text.length);
}
