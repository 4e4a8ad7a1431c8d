// @ts-check
// Conveniences only: every page works without this.
"use strict";

const QUICK_REDRAW_MILLIS = 1500;
const SLOW_REDRAW_MILLIS = 4000;
const DOUBLE_CLICK_MILLIS = 2000;

/**
 * The forms whose edits would be lost by leaving. The server marks one that comes back unsaved.
 * @type {Set<Element>}
 */
const unsavedForms = new Set(document.querySelectorAll("form[data-guard=unsaved]"));
/** @type {HTMLFormElement | null} */
let formBeingSent = null;

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const question = form.dataset.confirm;
  if (form === formBeingSent || (question && !confirm(question))) {
    event.preventDefault();
  } else if (!event.submitter?.hasAttribute("formtarget")) {
    formBeingSent = form;
    // If the page is still here by then, the visitor may have stopped it loading.
    setTimeout(() => (formBeingSent = null), DOUBLE_CLICK_MILLIS);
  }
});

addEventListener("beforeunload", (event) => {
  const withReasons = reasonFields(document).filter((it) => it.value);
  const forms = [...unsavedForms, ...withReasons.map((it) => it.form)];
  if (forms.some((form) => form && form !== formBeingSent)) {
    event.preventDefault();
  }
});

addEventListener("pageshow", () => (formBeingSent = null));

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.form?.hasAttribute("data-guard")) {
    unsavedForms.add(field.form);
    removeBanner();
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
 * @param {ParentNode} parent
 * @returns {HTMLInputElement[]}
 */
function reasonFields(parent) {
  return [...parent.querySelectorAll("input")].filter((it) => it.name === "reason" && it.id);
}

/**
 * For when what it confirms is no longer what the page shows.
 * @returns {void}
 */
function removeBanner() {
  document.getElementById("done")?.remove();
}

/**
 * Says above the live part that it is out of date, and why.
 * @param {HTMLElement} live
 * @param {string} text Empty to take that back.
 * @returns {void}
 */
function warn(live, text) {
  document.getElementById("stale")?.remove();
  if (text) {
    const note = document.createElement("p");
    Object.assign(note, { id: "stale", className: "note warn", textContent: text });
    live.before(note);
  }
}

/**
 * Puts `fresh` in the place of `live`, with what the visitor has typed and unfolded.
 * @param {HTMLElement} live
 * @param {HTMLElement} fresh
 * @returns {boolean} False if it has no place for something that is typed, and so is not shown.
 */
function redraw(live, fresh) {
  const isSameSubject = live.dataset.subject === fresh.dataset.subject;
  const fields = reasonFields(live);
  /** @type {(old: Element) => any} */
  const twin = (old) => fresh.querySelector(`#${CSS.escape(old.id)}`);
  // A reason that was meant for other results must not be sent for these.
  if (fields.some((field) => field.value && !(isSameSubject && twin(field)))) {
    return false;
  }
  const focused = fields.find((field) => field === document.activeElement);
  const caret = focused?.selectionStart ?? 0;
  for (const field of fields.filter(twin)) {
    twin(field).value = field.value;
  }
  if (isSameSubject) {
    for (const folder of [...live.querySelectorAll("details[id]")].filter(twin)) {
      twin(folder).open = folder.hasAttribute("open");
    }
  } else {
    removeBanner();
  }
  live.replaceWith(fresh);
  if (focused && twin(focused)) {
    twin(focused).focus();
    twin(focused).setSelectionRange(caret, caret);
  }
  return true;
}

/**
 * Redraws the live part of the page for as long as there is one.
 * @returns {Promise<void>}
 */
async function followLivePart() {
  /** @type {HTMLElement | null} */
  let live = document.querySelector("[data-live]");
  let drawn = live?.outerHTML;
  while (live && live.dataset.live !== "never") {
    const pause = live.dataset.live === "slowly" ? SLOW_REDRAW_MILLIS : QUICK_REDRAW_MILLIS;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) {
      continue;
    }
    const headers = { "x-redraw": "1" };
    const reply = await fetch(location.href, { headers }).catch(() => undefined);
    const text = await reply?.text().catch(() => "");
    const page = new DOMParser().parseFromString(text ?? "", "text/html");
    /** @type {HTMLElement | null} */
    const fresh = page.querySelector("[data-live]");
    if (!fresh) {
      const cause = reply?.redirected ? "your session has ended" : "it cannot be read now";
      warn(live, `This page may be out of date, since ${cause}.`);
      continue;
    }
    const markup = fresh.outerHTML;
    if (markup === drawn) {
      warn(live, "");
    } else if (redraw(live, fresh)) {
      drawn = markup;
      live = fresh;
      warn(live, "");
    } else {
      warn(live, "There is news on this pull request. Empty your reason to see it.");
    }
  }
}

followLivePart();
