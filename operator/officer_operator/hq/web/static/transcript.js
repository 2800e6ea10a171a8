// Follows a transcript. The rows on the page are always one unbroken run, with a link at each open end.
"use strict";

const MAX_ROWS = 2000;
const [log, list, head, earlier, later, latest, unfold] =
  ["content", "events", "head", "earlier", "later", "latest", "unfold"].map((id) => document.getElementById(id));

let after = log.dataset.after;
let following = "atEnd" in log.dataset && later.hidden;
let lastTop = 0;

const seqOf = (row) => row.id.slice(1);
const urlWith = (path, query) => `${path}?${new URLSearchParams({ kind: log.dataset.kind, ...query })}`;
const live = new Live(() => urlWith(log.dataset.live, { after }), receive);

function unfolded(root) {
  if (unfold.ariaPressed === "true") root.querySelectorAll("details").forEach((fold) => (fold.open = true));
  return root;
}

function receive(update) {
  noteScroll(); // now, while any movement is still the reader's own
  after = update.after;
  list.append(unfolded(parse(update.rows)));
  if (update.head && !inUse(head)) {
    const scrolled = head.querySelector(".filters")?.scrollLeft;
    swap(head, parse(update.head).childNodes);
    if (scrolled) head.querySelector(".filters")?.scrollTo(scrolled, 0);
  }
  if (list.childElementCount > MAX_ROWS) makeRoom();
  settle();
}

function makeRoom() {
  if (following) {
    for (let extra = list.childElementCount - MAX_ROWS; extra > 0; extra--) list.firstElementChild.remove();
    earlier.href = urlWith(log.dataset.path, { before: seqOf(list.firstElementChild) });
    earlier.hidden = false;
  } else {
    // Someone is reading further up, so what is new waits behind the link.
    live.want(false);
    later.href = urlWith(log.dataset.path, { after });
    later.hidden = false;
  }
}

function settle() {
  if (following) log.scrollTop = log.scrollHeight;
  lastTop = log.scrollTop;
  latest.hidden = later.hidden && (following || atBottom());
}

const atBottom = () => log.scrollHeight - log.scrollTop - log.clientHeight < 24;

/** Makes a link load its page's rows in place. If that fails, it is an ordinary link. */
function loadsInPlace(link, place) {
  link.onclick = async (event) => {
    event.preventDefault();
    if (link.ariaBusy) return;
    link.ariaBusy = "true";
    following = false;
    try {
      const page = await fetchPage(link.href);
      const next = page.getElementById(link.id);
      const height = log.scrollHeight - log.scrollTop;
      link.href = next.getAttribute("href");
      link.hidden = next.hidden;
      place(unfolded(page.getElementById("events")).children, page, height);
      settle();
    } catch {
      location.assign(link.href);
    } finally {
      link.ariaBusy = null;
    }
  };
}

loadsInPlace(earlier, (rows, page, height) => {
  list.prepend(...rows);
  log.scrollTop = log.scrollHeight - height;
});

loadsInPlace(later, (rows, page) => {
  list.append(...rows);
  after = page.getElementById("content").dataset.after;
  live.want(later.hidden);
});

latest.onclick = (event) => {
  if (!later.hidden) return;
  event.preventDefault();
  following = true;
  settle();
};

function noteScroll() {
  if (atBottom()) following = later.hidden;
  else if (log.scrollTop < lastTop) following = false;
  lastTop = log.scrollTop;
  latest.hidden = following;
}

log.onscroll = noteScroll;

// Whoever opens a fold wants to read it, not to be carried on by the next event.
list.onclick = (event) => {
  if (event.target.closest("summary")) following = false;
};

unfold.hidden = false;
unfold.onclick = () => {
  const open = unfold.ariaPressed !== "true";
  unfold.ariaPressed = open;
  list.querySelectorAll("details").forEach((fold) => (fold.open = open));
  settle();
};

function step(direction) {
  const current = document.activeElement.closest("#events > li");
  const top = log.getBoundingClientRect().top;
  const row = current
    ? current[direction]
    : [...list.children].find((one) => one.getBoundingClientRect().top >= top);
  (row?.querySelector("summary") ?? row?.querySelector("a"))?.focus();
}

onKey("j", () => step("nextElementSibling"));
onKey("k", () => step("previousElementSibling"));
onKey("e", () => unfold.click());
onKey("l", () => latest.click());

head.onkeydown = (event) => {
  const direction = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (direction) event.target.closest(".timeline a")?.[direction]?.focus();
};

const chosen = list.querySelector(".chosen");
chosen?.querySelector("details")?.setAttribute("open", "");
chosen?.scrollIntoView({ block: chosen.offsetHeight < log.clientHeight ? "center" : "start" });
log.focus({ preventScroll: true });
settle();
live.want(later.hidden);
