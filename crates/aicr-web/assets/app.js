// @ts-check
// Conveniences only: every page works without this.
"use strict";

/** @type {boolean} */
let hasUnsavedEdits = false;

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else if (!event.submitter?.hasAttribute("formtarget")) hasUnsavedEdits = false;
});

addEventListener("beforeunload", (event) => {
  if (hasUnsavedEdits) event.preventDefault();
});

document.addEventListener("input", async (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  hasUnsavedEdits ||= field.form?.hasAttribute("data-guard") ?? false;
  const output = field.closest(".criterion")?.querySelector("output");
  if (!output || !field.classList.contains("title")) return;
  const title = field.value;
  const reply = await fetch(`/settings/check-name?${new URLSearchParams({ title, id: field.dataset.id ?? "" })}`);
  const name = await reply.text();
  if (reply.ok && !reply.redirected && field.value === title) output.textContent = name;
});

document.addEventListener("mouseover", (event) => {
  const time = event.target;
  if (time instanceof HTMLTimeElement) time.title = new Date(Number(time.dataset.at)).toLocaleString();
});

/**
 * Redraws the page for as long as it says that it is live.
 * @param {string | undefined} drawn the markup that the server last sent
 * @returns {Promise<void>}
 */
async function follow(drawn) {
  if (!document.querySelector("[data-live]")) return;
  await new Promise((resolve) => setTimeout(resolve, 1500));
  if (!document.hidden && !document.activeElement?.matches("input, select, textarea")) {
    const reply = await fetch(location.href).catch(() => undefined);
    if (reply?.redirected) return;
    const fresh = reply?.ok ? new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main") : null;
    if (fresh && fresh.innerHTML !== drawn) {
      drawn = fresh.innerHTML;
      document.querySelector("main")?.replaceWith(fresh);
    }
  }
  return follow(drawn);
}

follow(document.querySelector("main")?.innerHTML);
