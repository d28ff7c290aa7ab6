// A prebuilt extension of JupyterLab. A click on a chart's point, or on a button of
// the viewer, asks the notebook's kernel for an episode and shows it in that output.
// A folded chart comes alive when it is unfolded. The notebook's file does not change.
(() => {
  const style = `
    button[name=beliefscope-episode], .beliefscope-close {
      display: inline-block !important; margin: 2px 6px 2px 0; padding: 3px 10px; cursor: pointer;
      color: var(--jp-ui-font-color1); background: var(--jp-layout-color2);
      border: 1px solid var(--jp-border-color1); border-radius: 3px;
    }
    button[name=beliefscope-episode]:disabled { opacity: 0.4; cursor: default; }
    .jp-OutputArea-output.jp-RenderedText pre { word-break: normal; overflow-wrap: anywhere; }
    .beliefscope-episode { position: relative; }
    .beliefscope-episode[aria-busy=true] > * { opacity: 0.6; }
    .beliefscope-episode.opened { margin: 6px 0; padding: 6px 0 6px 8px; border-left: 3px solid var(--jp-brand-color1); }
    .beliefscope-close { position: absolute; top: 28px; right: 0; z-index: 1; }`;

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function ask(kernel, link) {
    if (!kernel) return { error: "the notebook has no kernel: start one from the Kernel menu" };
    return new Promise(resolve => {
      const comm = kernel.createComm("beliefscope.episode");
      comm.onClose = message => resolve(message.content.data);
      comm.open(link);
    });
  }

  // paneFor returns where an episode goes: under a chart, or in place of the viewer that was paged.
  function paneFor(target, link) {
    const output = target.closest(".jp-OutputArea-output");
    const existing = output.querySelector(".beliefscope-episode");
    if (existing) return existing;
    if (link.replaces) {
      output.replaceChildren();
      let next = output.closest(".jp-OutputArea-child");
      for (let i = 0; i < link.replaces && (next = next.nextElementSibling); i++) next.style.display = "none";
    }
    const className = "beliefscope-episode" + (link.replaces ? "" : " opened");
    return output.appendChild(element("div", { className, textContent: `Opening episode ${link.episode}…` }));
  }

  async function open(notebook, target, link) {
    const pane = paneFor(target, link);
    pane.link = link;
    pane.ariaBusy = "true";
    const { outputs, error } = await ask(notebook.sessionContext.session?.kernel, link);
    if (pane.link !== link) return; // a later click has taken over

    const clear = () => pane.views?.forEach(view => view.dispose());
    const { rendermime } = notebook.content;
    const bundles = outputs ?? [{ "text/plain": `Cannot show the episode: ${error ?? "the kernel is not Beliefscope's"}` }];
    pane.style.minHeight = `${pane.offsetHeight}px`; // so the page does not jump while charts are drawn
    clear();
    pane.views = bundles.map(data => rendermime.createRenderer(rendermime.preferredMimeType(data, "any")));
    pane.replaceChildren(...pane.views.map(view => view.node));
    if (pane.classList.contains("opened")) {
      const onclick = () => { clear(); pane.remove(); };
      pane.prepend(element("button", { className: "beliefscope-close", textContent: "Close", onclick }));
    }
    await Promise.all(pane.views.map((view, i) => view.renderModel(rendermime.createModel({ data: bundles[i], trusted: true }))));
    pane.style.minHeight = "";
    pane.ariaBusy = "false";
    (pane.querySelector(`[data-id="${link.id}"] summary`) ?? pane.views[0].node).scrollIntoView({ block: "nearest" });
  }

  // revive draws a chart in place of its picture, with the trust that its output has.
  async function revive({ rendermime }, button) {
    const place = button.parentElement, trusted = !!place.closest(".jp-mod-trusted");
    button.remove();
    const bytes = Uint8Array.from(atob(button.value), letter => letter.charCodeAt(0));
    const spec = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    const type = "application/vnd.vegalite.v5+json", view = rendermime.createRenderer(type);
    place.replaceChildren(view.node);
    await view.renderModel(rendermime.createModel({ data: { [type]: spec }, trusted }));
  }

  function activate(app) {
    document.head.append(element("style", { textContent: style }));
    const notebookOf = target => [...app.shell.widgets("main")].find(widget => widget.content?.rendermime && widget.node.contains(target));
    document.addEventListener("toggle", ({ target }) => {
      for (const button of target.querySelectorAll("button[name=beliefscope-chart]")) {
        const notebook = !button.closest("details:not([open])") && notebookOf(target);
        if (notebook) revive(notebook.content, button);
      }
    }, true);
    document.addEventListener("click", event => {
      const { target } = event;
      // Vega notes on the event which mark was hit.
      const link = target.name === "beliefscope-episode" ? JSON.parse(target.value) : event.item?.datum?.opens;
      const notebook = link && notebookOf(target);
      if (notebook) open(notebook, target, { ...link });
    });
  }

  const plugin = { id: "beliefscope:episodes", autoStart: true, activate };
  (window._JUPYTERLAB ??= {}).beliefscope = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
