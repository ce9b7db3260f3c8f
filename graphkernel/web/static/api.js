// Talking to the server.

/** @import {Listing, Problem} from "./types.js" */

import { store } from "./store.js";

export class Refusal extends Error {
  /** @param {Problem} problem @param {number} status  0 if there was no answer. */
  constructor(problem, status) {
    super(problem.message);
    this.problem = problem;
    this.status = status;
  }

  /** Whether the same request may succeed later, as when the disk has room again. */
  get mayPass() {
    return ![400, 404, 413].includes(this.status);
  }
}

/** @param {string} message @returns {Problem} */
export const problemOf = (message) => ({ message, choices: [], file: null });

/** @param {unknown} error */
export const asRefusal = (error) =>
  error instanceof Refusal ? error : new Refusal(problemOf(`${error}`), 0);

/** @param {string} address @param {RequestInit} [how] */
export async function request(address, how) {
  const response = await fetch(address, how).catch(() => null);
  if (!response) {
    throw new Refusal(problemOf("The server does not answer. Start `graphkernel label` again."), 0);
  }
  if (response.ok) return response;
  const isProblem = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(isProblem ? await response.json() : problemOf(await response.text()), response.status);
}

/** @param {string} name @param {object} values @param {string} [project] */
export async function act(name, values, project = store.project?.id) {
  const response = await request(`api/acts/${name}?project=${project}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(values),
    keepalive: true, // It goes on through a reload.
  });
  return response.json();
}

/** @param {Listing} recording @param {string} part @param {Record<string, string | number>} [query] */
export function addressOf(recording, part, query = {}) {
  const pairs = Object.entries(query).map(([name, value]) => [name, `${value}`]);
  return `api/recordings/${recording.id}/${part}?${new URLSearchParams(pairs)}`;
}

/** @param {Listing} recording @param {string} part */
export async function fetchPart(recording, part) {
  return (await request(addressOf(recording, part))).json();
}

/** @typedef {Float32Array | Uint8Array} Row */

/** @param {string} address @returns {Promise<Row[]>} */
export async function fetchMatrix(address) {
  const response = await request(address);
  const bytes = await response.arrayBuffer();
  const values =
    response.headers.get("Number-Type") === "uint8" ? new Uint8Array(bytes) : new Float32Array(bytes);
  const length = Number(response.headers.get("Rows"));
  const width = values.length / length;
  return Array.from({ length }, (_, row) => values.subarray(row * width, (row + 1) * width));
}
