// The server renders every page. This keeps parts of them current, and sends forms so that an
// error appears beside what was typed.
const BUSY_MS = 250;
const IDLE_MS = 1500;

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const version = (part) => part.dataset.live || part.innerHTML;
const CONTROLS = "a, button, input:not([type=hidden]), summary";

// What the server last sent is compared, since the user may have opened or typed into a part.
let shown = parse(document.documentElement.outerHTML);
let formsSent = 0;

function swap(old, fresh) {
  const part = document.importNode(fresh, true);
  // One sensor's card keeps what was typed into it when another sensor comes or goes.
  for (const inner of part.querySelectorAll("[data-live]")) {
    const [current, before] = [document, shown].map((each) => each.getElementById(inner.id));
    if (old.contains(current) && before && version(before) === version(inner)) inner.replaceWith(current);
  }
  old.replaceWith(part);
}

// The focus goes to the same control, or else to the part that held it. It never goes to another
// button, which the next key would press by mistake.
function restoreFocus(control, partId) {
  const part = document.getElementById(partId) ?? document.getElementById("main");
  const isSame = (other) => other.name === control.name && other.textContent === control.textContent;
  const same = control.isConnected ? control : [...part.querySelectorAll(CONTROLS)].find(isSame);
  if (!same) part.tabIndex = -1;
  (same ?? part).focus({ preventScroll: true });
}

function update(page) {
  const focused = document.activeElement;
  const autofocused = () => [...document.querySelectorAll("[autofocus]")];
  const known = autofocused();
  const partId = (focused.closest(".sensor") ?? focused.closest("[data-live]:not(.job)"))?.id;
  for (const { id } of document.querySelectorAll("[data-live]")) {
    const [old, before, fresh] = [document, shown, page].map((each) => each.getElementById(id));
    if (old && before && fresh && version(before) !== version(fresh)) swap(old, fresh);
  }
  shown = page;
  if (focused !== document.activeElement) restoreFocus(focused, partId);
  autofocused().find((each) => !known.includes(each))?.focus();
}

async function refresh() {
  try {
    const sentBefore = formsSent;
    const page = parse(await (await fetch(location.href)).text());
    if (document.getElementById("trial") && !page.getElementById("trial")) location.reload();
    // The answer to a form may have overtaken this page, which would then undo it.
    if (sentBefore === formsSent) update(page);
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, document.querySelector("[data-running]") ? BUSY_MS : IDLE_MS);
}

function showError(form, text) {
  form.querySelector(".warning")?.remove();
  if (!text) return;
  const message = Object.assign(document.createElement("p"), { className: "warning", role: "alert" });
  message.textContent = text;
  form.append(message);
}

async function send(form, submitter) {
  const isTap = "tap" in form.dataset;
  if (form.ariaBusy) return;
  if (!isTap) form.ariaBusy = "true";
  if (isTap && form.elements.tap_s) form.elements.tap_s.value = video.currentTime;
  try {
    const reply = await fetch(form.action, { method: "POST", body: new FormData(form, submitter) });
    const text = await reply.text();
    showError(form, !reply.ok && (parse(text).getElementById("error")?.textContent ?? text));
    if (reply.ok && isTap) {
      form.querySelector("output").value = `Noted at ${new Date().toLocaleTimeString()}.`;
    } else if (reply.ok) {
      formsSent += 1;
      for (const secret of form.querySelectorAll("[type=password]")) secret.value = "";
      if (reply.url !== location.href.split("#")[0]) location.assign(reply.url);
      else if (document.querySelector("[data-live]")) update(parse(text));
      else location.reload();
    }
  } catch {
    showError(form, "hivetone does not answer, so this was not done. Start it again.");
  }
  form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

const video = document.querySelector("video");
if (video) {
  const sayUnplayable = () => (document.getElementById("unplayable").hidden = false);
  if (video.error) sayUnplayable();
  video.addEventListener("error", sayUnplayable);
  // The space bar presses the button that has the focus, and would otherwise pause the video.
  const focusOnDrone = () => document.querySelector("button.big").focus({ preventScroll: true });
  video.addEventListener("play", focusOnDrone);
  document.addEventListener("submit", focusOnDrone);
}

if (document.querySelector("[data-live]")) setTimeout(keepCurrent, BUSY_MS);
