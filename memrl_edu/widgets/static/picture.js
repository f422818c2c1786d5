export default {
  render({ model, el }) {
    const image = html(el, "img", { class: "memrl-picture", alt: model.get("alt") });
    follow(model, "width", (width) => (image.style.width = `${width}px`));
    follow(model, "png", (bytes) => {
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    });
    return () => URL.revokeObjectURL(image.src);
  },
};
