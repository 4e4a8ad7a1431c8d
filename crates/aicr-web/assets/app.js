// @ts-check
// Conveniences only: every page works without this.
"use strict";

const REDRAW_MILLIS = 1500;

/** @type {boolean} */
let hasUnsavedEdits = false;

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  const opensAnotherTab = event.submitter?.hasAttribute("formtarget");
  if (question && !confirm(question)) {
    event.preventDefault();
  } else if (!opensAnotherTab) {
    hasUnsavedEdits = false;
  }
});

addEventListener("beforeunload", (event) => {
  if (hasUnsavedEdits) {
    event.preventDefault();
  }
});

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.form?.hasAttribute("data-guard")) {
    hasUnsavedEdits = true;
  }
  if (field.classList.contains("title")) {
    showCheckName(field);
  }
});

document.addEventListener("mouseover", (event) => {
  const time = event.target;
  if (time instanceof HTMLTimeElement) {
    time.title = new Date(Number(time.dataset.at)).toLocaleString();
  }
});

/**
 * Shows the name that a criterion's check gets from its title.
 * @param {HTMLInputElement} titleField
 * @returns {Promise<void>}
 */
async function showCheckName(titleField) {
  const output = titleField.closest(".criterion")?.querySelector("output");
  if (!output) {
    return;
  }
  const title = titleField.value;
  const query = new URLSearchParams({ title, id: titleField.dataset.id ?? "" });
  const reply = await fetch(`/settings/check-name?${query}`);
  const name = await reply.text();
  const isStillTheTitle = titleField.value === title;
  if (reply.ok && !reply.redirected && isStillTheTitle) {
    output.textContent = name;
  }
}

/**
 * Redraws the page for as long as it says that it is live.
 * @returns {Promise<void>}
 */
async function followLivePage() {
  let drawn = document.querySelector("main")?.innerHTML;
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, REDRAW_MILLIS));
    const isTyping = document.activeElement?.matches("input, select, textarea");
    if (document.hidden || isTyping) {
      continue;
    }
    const reply = await fetch(location.href).catch(() => undefined);
    if (reply?.redirected) {
      // The session has ended.
      return;
    }
    if (!reply?.ok) {
      continue;
    }
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.querySelector("main");
    if (fresh && fresh.innerHTML !== drawn) {
      drawn = fresh.innerHTML;
      document.querySelector("main")?.replaceWith(fresh);
    }
  }
}

followLivePage();
