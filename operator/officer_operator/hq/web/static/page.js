// What every page has: local times, the theme switch, the search key, and a live connection.
"use strict";

const TIME_FORMS = {
  clock: new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" }),
  full: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
};
const SILENCE_MS = 40_000; // HQ speaks at least every 15 s

function localTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.textContent = TIME_FORMS[time.dataset.form].format(at);
    time.title = time.dateTime;
  }
  return root;
}

/** HQ's own markup, in which the server has escaped every text. */
function parse(markup) {
  const holder = document.createElement("template");
  holder.innerHTML = markup;
  return localTimes(holder.content);
}

async function fetchPage(url) {
  const response = await fetch(url);
  if (response.redirected) location.reload(); // signed out
  if (response.redirected || !response.ok) throw new Error(`HQ answered ${response.status}`);
  return parse(await response.text());
}

/** Replaces an element's content, and keeps the keyboard's place in it. */
function swap(target, nodes) {
  const focused = target.contains(document.activeElement) && document.activeElement.getAttribute("href");
  target.replaceChildren(...nodes);
  if (focused) target.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

/** A stream that reconnects by itself. A hidden tab lets go of it: browsers allow a site only six. */
class Live {
  constructor(url, onUpdate) {
    Object.assign(this, { url, onUpdate, wanted: false, failures: 0 });
    document.addEventListener("visibilitychange", () => this.connect());
  }

  want(wanted) {
    this.wanted = wanted;
    this.connect();
  }

  connect() {
    this.source?.close();
    clearTimeout(this.timer);
    delete document.body.dataset.connected;
    if (!this.wanted || document.hidden) return;
    this.source = new EventSource(this.url());
    this.connectIn(SILENCE_MS);
    this.source.onmessage = (message) => {
      this.failures = 0;
      this.connectIn(SILENCE_MS);
      document.getElementById("offline").hidden = true;
      document.body.dataset.connected = "";
      this.onUpdate(JSON.parse(message.data));
    };
    this.source.onerror = () => {
      const refused = this.source.readyState === EventSource.CLOSED;
      this.source.close();
      delete document.body.dataset.connected;
      if (refused) fetchPage(location.href).catch(() => {});
      document.getElementById("offline").hidden = this.failures === 0;
      this.connectIn(Math.min(250 * 2 ** this.failures++, 5000));
    };
  }

  connectIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.connect(), delay);
  }
}

/** True while a press or a selection is under way, which new content would break. */
function inUse(element) {
  const selection = getSelection();
  return element.matches(":active") || (!selection.isCollapsed && element.contains(selection.anchorNode));
}

function keepFresh(list) {
  let loading = Promise.resolve();
  let queued = false;
  const reload = async () => {
    queued = false;
    const fresh = (await fetchPage(location.href)).querySelector("[data-refresh]");
    if (fresh.innerHTML !== list.innerHTML && !inUse(list)) swap(list, fresh.childNodes);
  };
  new Live(() => "/api/v1/view/live", () => {
    if (!queued) loading = loading.then(reload).catch(() => {}); // the stream reports outages
    queued = true;
  }).want(true);
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (theme === system) {
    delete localStorage.theme;
    delete document.documentElement.dataset.theme;
  } else {
    localStorage.theme = document.documentElement.dataset.theme = theme;
  }
}

function onKey(key, act) {
  document.addEventListener("keydown", (event) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
    event.preventDefault();
    act();
  });
}

localTimes(document);
onKey("/", () => document.querySelector("input[type=search]")?.focus());
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
for (const button of document.querySelectorAll("#theme")) {
  button.hidden = false;
  button.onclick = switchTheme;
}
