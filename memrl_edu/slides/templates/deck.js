// The page arrives as one column. Once the equations have their size, it is cut into slides.
const isHeading = (block) => block.matches("h1, h2, h3");
const opensWith = (block, word) => block.matches("p") && block.textContent.startsWith(word);

function cut(main) {
  const slides = [];
  const blocks = [...main.children];
  let heading, previous;
  const begin = (...content) => {
    slides.push(main.appendChild(Object.assign(document.createElement("section"), { tabIndex: -1 })));
    slides.at(-1).append(...content);
  };
  const carryOn = (...content) => begin(...(heading ? [heading.cloneNode(true)] : []), ...content);
  main.replaceChildren();
  for (const block of blocks) {
    const slide = slides.at(-1);
    if (isHeading(block)) {
      if (!block.textContent.startsWith("Your turn")) heading = block;
      if (previous && isHeading(previous)) slide.append(block);
      else begin(block);
    } else if (!previous) begin(block);
    else if (isHeading(previous)) slide.append(block);
    // A question for the class ends its slide, and so does a picture: what follows gives the answer away.
    else if (previous.matches("figure") || opensWith(previous, "Predict") || opensWith(block, "Play.")) carryOn(block);
    else {
      slide.append(block);
      if (slide.scrollHeight > slide.clientHeight) carryOn(block);
    }
    previous = block;
  }
  return slides;
}

function present(slides) {
  const shown = () => Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), slides.length);
  const go = (number) => location.replace(`#${Math.min(Math.max(number, 1), slides.length)}`);
  const show = () => {
    slides.forEach((slide, index) => (slide.hidden = index + 1 !== shown()));
    slides[shown() - 1].focus();
    document.querySelector("nav output").textContent = `${shown()} / ${slides.length}`;
  };
  const moves = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Home: -Infinity, End: Infinity };
  addEventListener("keydown", (event) => {
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(shown() + moves[event.key]);
  });
  const [back, forward] = document.querySelectorAll("nav button");
  back.onclick = () => go(shown() - 1);
  forward.onclick = () => go(shown() + 1);
  addEventListener("hashchange", show);
  show();
}

window.MathJax = {
  tex: { inlineMath: [["$", "$"]] },
  options: { enableMenu: false, ignoreHtmlClass: "output" },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      await Promise.allSettled([...document.images].map((image) => image.decode()));
      present(cut(document.querySelector("main")));
    },
  },
};
