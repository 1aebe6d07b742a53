"use strict";

// Where answers are kept. For each clip the browser's storage holds two things: the answer that
// was last saved, and a later one that is still "pending". Every tab of the page shares them.

const byId = (id) => document.getElementById(id);
const clips = JSON.parse(byId("clips").textContent);
const choices = JSON.parse(byId("choices").textContent);
const COLUMNS = ["file", "label", "group", "second", "predicted"];

// A server names, after "?answers=", where it keeps the answers. No other site may get them.
const server = (() => {
  const given = new URLSearchParams(location.search).get("answers");
  if (!given || !location.protocol.startsWith("http")) return null;
  const address = new URL(given, location.href);
  return address.origin === location.origin ? address : null;
})();

// A private window or a full disk may refuse storage. Answers then last while the page is open.
const refused = new Map();
const storageKey = (kind, clip) => `hivetone-review ${kind} ${server ?? ""} ${clip.file}`;

function stored(kind, clip) {
  const key = storageKey(kind, clip);
  if (refused.has(key)) return refused.get(key);
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

function store(kind, clip, label) {
  const key = storageKey(kind, clip);
  try {
    if (label === null) localStorage.removeItem(key);
    else localStorage.setItem(key, label);
    refused.delete(key);
  } catch {
    refused.set(key, label);
  }
}

const savedLabel = (clip) => stored("saved", clip) ?? "";
const labelOf = (clip) => stored("pending", clip) ?? savedLabel(clip);
const unsavedClips = () => clips.filter((clip) => labelOf(clip) !== savedLabel(clip));

function markSaved(clip, label) {
  store("saved", clip, label || null);
  if (stored("pending", clip) === label) store("pending", clip, null);
}

function download() {
  // The apostrophe keeps a spreadsheet from running a name as a formula.
  const cell = (text) => `"${text.replace(/^[-=+@'\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const rows = clips.map((clip) => {
    const label = labelOf(clip);
    markSaved(clip, label);
    const answer = /^[a-z]*$/.test(label) ? label : cell(label);
    return [cell(clip.file), answer, cell(clip.group), clip.second, cell(clip.predicted)].join();
  });
  const link = document.createElement("a");
  const text = [COLUMNS.join(), ...rows, ""].join("\n");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "labels.csv";
  link.click();
}

// Sends what is unsaved, and takes in everything that the server has.
async function exchange() {
  const unsaved = unsavedClips().map((clip) => [clip.file, labelOf(clip)]);
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ answers: Object.fromEntries(unsaved) }),
  };
  const response = await fetch(server, unsaved.length ? request : { cache: "no-store" });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok || !reply.answers) throw new Error(reply.error ?? `Error ${response.status}.`);
  for (const clip of clips) markSaved(clip, reply.answers[clip.file] ?? "");
}

// Reads a labels.csv, also after a spreadsheet has saved it. Returns a Map of clip to label.
function parseAnswers(text) {
  const lines = text.split(/\r\n|\r|\n/);
  const header = lines.findIndex((line) => /\bfile\b/i.test(line) && /\blabel\b/i.test(line));
  if (header < 0) throw new Error("It has no columns called file and label.");
  const separator = lines[header].match(/[,;\t]/)?.[0];
  const pattern = new RegExp(`(?:^|${separator}) *(?:"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  const cells = (line) =>
    [...` ${line}`.matchAll(pattern)].map((match) =>
      (match[1]?.replaceAll('""', '"') ?? match[2]).trim(),
    );
  const headings = cells(lines[header].toLowerCase());
  const lastPart = (path) => path.split(/[/\\]/).pop();
  const byName = new Map(clips.map((clip) => [lastPart(clip.file), clip]));
  const answers = new Map();
  for (const row of lines.slice(header + 1).map(cells)) {
    const clip = byName.get(lastPart(row[headings.indexOf("file")] ?? ""));
    const word = (row[headings.indexOf("label")] ?? "").toLowerCase();
    if (!clip || !word) continue;
    const spellings = [word, word.replace(/^'/, "")];
    const choice = choices.find(({ label }) => spellings.includes(label.toLowerCase()));
    if (!choice) throw new Error(`"${word}" is none of this review's labels.`);
    answers.set(clip, choice.label);
  }
  if (!answers.size) throw new Error("It holds no answer for the clips of this review.");
  return answers;
}
