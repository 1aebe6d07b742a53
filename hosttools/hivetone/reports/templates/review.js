// The page itself: showing a clip, and what each key and button does.

// The second press of a double tap comes within this time. It would label a clip unheard.
const LISTEN_FIRST_MS = 500;

const answerButtons = [...byId("answers").children];
const undoSteps = [];
let current = 0;
let waitUntil = 0;
let saving = Promise.resolve();

function showAnswers() {
  clips.forEach((clip, index) => {
    const label = labelOf(clip);
    const { thumbnail } = clip;
    thumbnail.setAttribute("aria-current", index === current);
    if (label === (thumbnail.dataset.label ?? "")) return;
    thumbnail.lastChild.textContent = label || "–";
    thumbnail.style.setProperty("--colour", choices.find((each) => each.label === label)?.colour);
    if (label) thumbnail.dataset.label = label;
    else delete thumbnail.dataset.label;
  });
  for (const button of answerButtons) {
    button.setAttribute("aria-pressed", button.dataset.label === labelOf(clips[current]));
  }
  byId("undo").disabled = !undoSteps.length;
  byId("status").textContent =
    `${clips.filter(labelOf).length} of ${clips.length} answered` +
    (unsavedClips().length ? ", not saved yet." : ".");
}

function describePitch({ wingbeats_hz: pitches, worker_hz: workers }) {
  if (!pitches.length) return "No flight stands out.";
  const flights = pitches.map((hz) => {
    const percent = workers ? Math.round(100 * Math.abs(hz / workers - 1)) : 0;
    return percent < 3 ? `${hz} Hz` : `${hz} Hz (${percent} % ${hz < workers ? "lower" : "higher"})`;
  });
  const usual = workers ? `The workers fly at ${workers} Hz. ` : "";
  return `${usual}The wingbeat in this second is about ${flights.join(" and ")}.`;
}

function show(index) {
  current = Math.max(0, Math.min(clips.length - 1, index));
  const clip = clips[current];
  byId("picture").src = clip.picture;
  byId("sound").src = clip.sound;
  byId("position").textContent = `Clip ${current + 1} of ${clips.length}`;
  byId("source").textContent =
    `${clip.recording}, at ${clip.second} s` + (clip.time ? ` (${clip.time})` : "");
  byId("guess").textContent = `The model says ${clip.predicted}, by a margin of ${clip.margin}.`;
  byId("pitch").textContent = describePitch(clip);
  showAnswers();
}

function play() {
  byId("sound").currentTime = 0;
  // Moving on before a clip has started cancels it, which is no error.
  byId("sound").play().catch(() => {});
}

function holdAnswers(ms) {
  waitUntil = performance.now() + ms;
  byId("answers").classList.toggle("waiting", ms > 0);
  const held = waitUntil;
  setTimeout(() => held === waitUntil && byId("answers").classList.remove("waiting"), ms);
}

function go(index) {
  holdAnswers(0);
  show(index);
  play();
}

function report(problem) {
  byId("problem").textContent = problem;
}

// One exchange runs at a time, so that an older answer never overtakes a newer one.
function saveToServer() {
  saving = saving
    .then(exchange)
    .then(
      () => report(""),
      (error) => report(`The answers could not be saved. ${error.message} Press Save to try again.`),
    )
    .then(showAnswers);
  return saving;
}

function setLabels(labels) {
  for (const [clip, label] of labels) store("pending", clip, label);
  if (server) saveToServer();
}

function change(labels) {
  undoSteps.push({ index: current, before: [...labels].map(([clip]) => [clip, labelOf(clip)]) });
  setLabels(labels);
}

function answer(label) {
  if (performance.now() < waitUntil) return;
  change([[clips[current], label]]);
  if (current + 1 === clips.length) return showAnswers();
  go(current + 1);
  holdAnswers(LISTEN_FIRST_MS);
}

function undo() {
  const step = undoSteps.pop();
  setLabels(step.before);
  go(step.index);
}

function save() {
  if (server) saveToServer();
  else download();
  showAnswers();
}

const showFirstOpen = () => show(clips.findIndex((clip) => !labelOf(clip)));

async function load(file) {
  try {
    const answers = parseAnswers(await file.text());
    // An answer that was given here and not yet saved is newer than any file.
    for (const clip of unsavedClips()) answers.delete(clip);
    change(answers);
    if (!server) for (const [clip, label] of answers) markSaved(clip, label);
    report("");
    showFirstOpen();
  } catch (error) {
    report(`${file.name} was not loaded. ${error.message}`);
  }
  byId("file").value = "";
}

clips.forEach((clip, index) => {
  const picture = Object.assign(new Image(), { src: clip.picture, alt: `Clip ${index + 1}` });
  const caption = Object.assign(document.createElement("span"), { textContent: "–" });
  clip.thumbnail = document.createElement("button");
  clip.thumbnail.append(picture, caption);
  clip.thumbnail.onclick = () => {
    go(index);
    scrollTo(0, 0);
  };
  byId("all").append(clip.thumbnail);
});

const keys = new Map([
  ["arrowleft", byId("previous")],
  ["arrowright", byId("next")],
  [" ", byId("play")],
  ["s", byId("save")],
  ["l", byId("load")],
  ["z", byId("undo")],
  ["backspace", byId("undo")],
  ...choices.map((choice, index) => [choice.key, answerButtons[index]]),
]);
byId("previous").onclick = () => go(current - 1);
byId("next").onclick = () => go(current + 1);
byId("play").onclick = play;
byId("undo").onclick = undo;
byId("save").onclick = save;
byId("load").onclick = () => byId("file").click();
byId("file").onchange = (event) => event.target.files[0] && load(event.target.files[0]);
for (const button of answerButtons) button.onclick = () => answer(button.dataset.label);

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const button = keys.get(key);
  if (!button || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  // A key held down must not label clips that nobody heard.
  if (!event.repeat || key.startsWith("arrow")) button.click();
});
// Firefox presses the focused button when the space bar comes up.
addEventListener("keyup", (event) => {
  if (event.key === " ") event.preventDefault();
});
addEventListener("storage", showAnswers);
addEventListener("beforeunload", (event) => {
  if (unsavedClips().length) event.preventDefault();
});

showFirstOpen();
if (server) {
  byId("by-hand").hidden = true;
  byId("save").firstChild.textContent = "Save ";
  saveToServer().then(() => undoSteps.length || showFirstOpen());
}
