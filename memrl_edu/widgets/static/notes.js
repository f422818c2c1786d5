export default {
  render({ model, el }) {
    for (const [trait, role] of [["caption", "status"], ["notice", "note"], ["problem", "alert"]]) {
      const line = html(el, "div", { class: `memrl-${trait}`, role });
      follow(model, trait, (text) => (line.textContent = text));
    }
  },
};
