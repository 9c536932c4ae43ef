// Keeps the page current by asking for it again and changing only what differs. Pages work without it.
const SHORTEST_PAUSE_MS = 1500;
const PATIENCE_MS = 8000;
const FIELDS = "textarea, input:not([type=hidden]), select";
const byId = (id) => document.getElementById(id);

// Drafts. A form's key names what it answers, so a draft never appears under another question.
const draftKey = (field) => `draft ${field.form.dataset.key} ${field.name}`;
const fieldsIn = (node) => [...(node.querySelectorAll?.(FIELDS) ?? [])].filter((field) => field.closest("form.command"));
const holdsDraft = (node) => fieldsIn(node).some((field) => field.matches("textarea, input:not([type])") && field.value);

function restoreDrafts(node) {
  for (const field of fieldsIn(node)) {
    const draft = sessionStorage.getItem(draftKey(field));
    if (draft === null) continue;
    if (field.type === "radio") field.checked = field.value === draft;
    else field.value = draft;
    if (draft) field.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.closest("form.command")) sessionStorage.setItem(draftKey(target), target.value);
});

// Updating. A node that stays is never replaced or moved while it has the focus, so nothing scrolls or blurs.
const keyOf = (node) => node.dataset?.key ?? (node.id || "");
const kindOf = (node) => `${node.nodeName} ${keyOf(node)}`;

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(`[data-keep], ${FIELDS}`) || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

function updateChildren(parent, fresh) {
  const unused = Map.groupBy(parent.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [unused.get(kindOf(node))?.shift(), node]);
  const gone = new Set([...unused.values()].flat());
  for (const node of gone) {
    if (holdsDraft(node)) node.dataset.gone = "";
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [old, node] of pairs) {
    while (gone.has(next)) next = next.nextSibling;
    if (!old) {
      parent.insertBefore(node, next);
      restoreDrafts(node);
      continue;
    }
    if (old === next || old.contains(document.activeElement)) next = old.nextSibling;
    else parent.insertBefore(old, next);
    update(old, node);
  }
}

let currentAt = new Date();
let asked = 0;

function report(outage) {
  const say = (node, text) => node.textContent === text || (node.textContent = text);
  say(byId("pulse"), outage ? "Out of date" : "Live");
  say(byId("stale"), outage ? `Out of date since ${currentAt.toLocaleTimeString()}. ${outage} This page keeps trying.` : "");
  byId("pulse").className = `quiet ${outage ? "bad" : "good"}`;
  byId("stale").hidden = !outage;
  document.body.classList.toggle("out-of-date", Boolean(outage));
  if (!outage) currentAt = new Date();
}

async function refresh() {
  const turn = ++asked;
  const slow = setTimeout(report, PATIENCE_MS, "The answer is slow to come.");
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(8 * PATIENCE_MS) });
    const text = await answer.text();
    if (turn !== asked) return;
    const page = new DOMParser().parseFromString(text, "text/html");
    const problem = page.getElementById("problem")?.textContent;
    // What was last known is more use than an error, and may hold a draft.
    if (!answer.ok && !(problem && byId("problem"))) return report(problem ?? text);
    document.title = page.title;
    for (const part of page.querySelectorAll("[data-live]")) update(byId(part.id), part);
    report(byId("main").dataset.outage);
  } catch {
    report("The console does not answer: run remits-cli console.");
  } finally {
    clearTimeout(slow);
  }
}

async function follow() {
  for (let pause = SHORTEST_PAUSE_MS; ; ) {
    await new Promise((resume) => setTimeout(resume, pause));
    const began = performance.now();
    if (!document.hidden) await refresh();
    pause = Math.min(Math.max(SHORTEST_PAUSE_MS, 4 * (performance.now() - began)), 5000);
  }
}

// Forms. The nonce changes only once the console has answered, so a form that is sent again has no second effect.
async function send(form) {
  const problem = form.querySelector("[role=alert]");
  const body = new URLSearchParams(new FormData(form));
  let outcome;
  try {
    outcome = await (await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } })).json();
    form.elements._nonce.value = crypto.randomUUID();
  } catch {
    outcome = { error: "The console did not answer. What you wrote is kept, and it is safe to send it again." };
  }
  problem.textContent = outcome.error ?? "";
  problem.hidden = !outcome.error;
  if (outcome.error) {
    // The error may be the last word on a form that the next update takes away.
    if (!holdsDraft(form)) announce(outcome.error, "bad");
    return;
  }
  for (const field of fieldsIn(form)) sessionStorage.removeItem(draftKey(field));
  form.reset();
  if (outcome.location) return new Promise(() => location.assign(outcome.location));
  announce([`${form.querySelector("button").textContent}: done.`, ...outcome.warnings].join(" "), "good");
  await refresh();
}

function announce(text, tone) {
  Object.assign(byId("done"), { textContent: text, className: `notice ${tone}`, hidden: false });
  clearTimeout(announce.timer);
  announce.timer = setTimeout(() => (byId("done").hidden = true), 3000 + 60 * text.length);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".command")) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  await send(form);
  form.ariaBusy = null;
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());

// On a phone the menu is one row, which scrolls.
const chosen = byId("menu").querySelector("[aria-current]");
if (chosen) byId("menu").scrollLeft = chosen.offsetLeft - (innerWidth - chosen.offsetWidth) / 2;
restoreDrafts(document);
report(byId("main").dataset.outage);
// The page that shows a refused form has no address to ask again.
if (location.pathname !== "/run") follow();
