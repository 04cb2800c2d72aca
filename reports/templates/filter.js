// Hides what the search box and the checkboxes rule out. Without this script the page shows everything.

const search = /** @type {HTMLInputElement} */ (document.querySelector("#search"));
const outcomeBoxes = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("search [type=checkbox]"));
const entries = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-outcome]"))].map(
  (element) => ({
    element,
    outcomes: element.dataset.outcome?.split(" ") ?? [],
    text: element.textContent.toLowerCase(),
  }),
);

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const shown = [...outcomeBoxes].filter((box) => box.checked).map((box) => box.value);
  const differencesOnly = document.querySelector("#differences:checked") !== null;
  for (const { element, outcomes, text } of entries) {
    element.hidden =
      !outcomes.some((outcome) => shown.includes(outcome)) ||
      !words.every((word) => text.includes(word)) ||
      (differencesOnly && "same" in element.dataset);
  }
  for (const section of document.querySelectorAll("section")) {
    const isFiltered = section.querySelector("[data-outcome]") !== null;
    section.hidden = isFiltered && !section.querySelector("[data-outcome]:not([hidden])");
  }
  const allHidden = entries.length > 0 && entries.every(({ element }) => element.hidden);
  document.querySelector("#no-match")?.toggleAttribute("hidden", !allHidden);
}

document.addEventListener("input", filter);
// Browsers restore the controls' state after a reload.
window.addEventListener("pageshow", filter);
