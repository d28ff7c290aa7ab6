for (const place of document.querySelectorAll(".formula")) {
  const [, marks, tex] = place.textContent.match(/^(\$\$?)([^]*)\1$/);
  katex.render(tex, place, { output: "mathml", displayMode: marks === "$$", throwOnError: false });
}

// draw puts a live chart in place of its picture, which stays if that fails.
async function draw(place, spec) {
  const chart = place.appendChild(document.createElement("div"));
  await vegaEmbed(chart, spec, { actions: false, renderer: "svg" }).then(() => place.querySelector("img")?.remove(), () => chart.remove());
}

document.addEventListener("toggle", async ({ target }) => {
  for (const button of target.querySelectorAll("button[name=beliefscope-chart]")) {
    const place = button.parentElement;
    if (!place || place.closest("details:not([open])")) continue;
    button.remove();
    const bytes = Uint8Array.from(atob(button.value), letter => letter.charCodeAt(0));
    draw(place, await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
}, true);

(async () => {
  for (const spec of document.querySelectorAll(".chart > script")) await draw(spec.parentElement, JSON.parse(spec.textContent));
  document.body.dataset.drawn = "true";
})();
