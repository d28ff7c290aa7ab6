// The body of a function of packed: each recording's transcripts, as gzipped JSON in base 64.
const unpacked = new Map();

function transcripts(address) {
  if (!unpacked.has(address)) {
    const bytes = Uint8Array.from(atob(packed[address]), letter => letter.charCodeAt(0));
    unpacked.set(address, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return unpacked.get(address);
}

document.addEventListener("click", async event => {
  const link = event.item?.datum?.opens; // Vega notes on the event which mark was hit
  if (!link) return;
  const chart = event.target.closest(".vega-embed");
  const html = (await transcripts(link.recording))[link.episode];
  if (chart.nextElementSibling?.className === "beliefscope-episode") chart.nextElementSibling.remove();
  const pane = Object.assign(document.createElement("div"), { className: "beliefscope-episode", innerHTML: html });
  pane.style.cssText = "margin: .5rem 0; padding-left: .6rem; border-left: 3px solid #0072b2; font-size: .9rem; max-width: 52rem; overflow-x: auto";
  const close = Object.assign(document.createElement("button"), { textContent: "Close", onclick: () => pane.remove() });
  close.style.float = "right";
  pane.prepend(close);
  const own = pane.querySelectorAll(`[data-id="${link.id}"] > details`);
  const rows = own.length ? own : pane.querySelectorAll(`[data-step="${link.step}"] > details`);
  for (let fold of rows) for (; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  chart.after(pane);
  (rows[0]?.firstElementChild ?? close).scrollIntoView({ block: "nearest" });
});
