export default () => {
  let views = 0;
  return {
    render({ model, el }) {
      const note = html(el, "div", { class: "memrl-hint" });
      const bar = html(el, "div", { class: "memrl-player" });
      const progress = html(bar, "progress", { max: 1, "aria-label": "training done" });
      const status = html(bar, "span", { class: "memrl-status" });
      const charts = html(el, "div", { class: "memrl-charts" });
      follow(model, "run", (run) => {
        note.textContent = run.note ?? "";
        progress.value = run.done ?? 0;
        status.textContent = run.status ?? "";
        drawCharts(charts, run.charts ?? []);
      });
      // When the output is cleared or its cell deleted, nobody could press Stop any more.
      views += 1;
      return () => {
        views -= 1;
        if (views === 0 && model.get("run").status?.startsWith("Training")) model.send("gone");
      };
    },
  };
};
