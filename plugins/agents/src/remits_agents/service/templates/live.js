// Asks for the page again whenever something changes, and swaps in the parts that differ.
const pulse = document.getElementById("pulse");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

function swap(part, html) {
  const focused = document.activeElement;
  if (part.contains(focused) && focused.tagName === "PRE") return false;
  const drafts = [...part.querySelectorAll("textarea")];
  const opened = new Set([...part.querySelectorAll("details[open]")].map((each) => each.dataset.key));
  const stops = () => [...part.querySelectorAll("a, button, summary")];
  const stop = stops().indexOf(focused);
  part.innerHTML = html;
  for (const draft of drafts) document.getElementById(draft.id)?.replaceWith(draft);
  for (const each of part.querySelectorAll("details")) each.open = opened.has(each.dataset.key);
  (focused.id ? document.getElementById(focused.id) : stops()[stop])?.focus({ preventScroll: true });
  return true;
}

async function follow() {
  let { version, world } = document.body.dataset;
  for (;;) {
    let live = false;
    try {
      if (!document.hidden) {
        const answer = await fetch(`/?${new URLSearchParams({ world, after: version })}`);
        if (!answer.ok) throw new Error(answer.statusText);
        const page = new DOMParser().parseFromString(await answer.text(), "text/html");
        ({ version } = page.body.dataset);
        for (const { id, innerHTML } of page.querySelectorAll("[data-live]")) {
          if (shown.get(id) !== innerHTML && swap(document.getElementById(id), innerHTML)) shown.set(id, innerHTML);
        }
      }
      live = true;
    } catch {
      // The service has stopped, or has restarted with a new key. The status line says so.
    }
    const status = live ? "Live" : "Not connected: run remits-cli start";
    if (pulse.textContent !== status) pulse.textContent = status;
    pulse.className = `state ${live ? "good" : "bad"}`;
    await new Promise((resume) => setTimeout(resume, live ? 150 : 2000));
  }
}

follow();
