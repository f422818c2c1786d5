// Play, pause and scrub, and driving by keyboard, for both scenes.

const ARROWS = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };

// The row of `rows` at a time that may fall between two steps.
function between(rows, time) {
  const index = Math.min(Math.floor(time), rows.length - 1), next = rows[index + 1] ?? rows[index];
  return rows[index].map((value, entry) => value + (next[entry] - value) * (time - index));
}

// `load(episode)` draws what stands still and returns `show(time)`. `pace(episode)` is in steps a second.
// While the reader drives, `surface` takes the arrow keys; `coasts` says whether time passes with none held.
function player(model, el, { surface, load, pace, coasts }) {
  el.setAttribute("data-lm-suppress-shortcuts", "true");
  const bar = html(el, "div", { class: "memrl-player" });
  const button = html(bar, "button", { class: "memrl-button memrl-play" }, "Play");
  const again = html(bar, "button", { class: "memrl-button" }, "Start again");
  const scrubber = html(bar, "input", { type: "range", min: 0, step: 1, "aria-label": "step" });
  const clock = html(bar, "span", { class: "memrl-clock" });
  let episode, show, time = 0, frame = null;

  function seek(to) {
    time = clamp(to, 0, episode.steps);
    scrubber.value = Math.floor(time);
    clock.textContent = `step ${Math.floor(time)} of ${episode.steps}`;
    show(time);
  }
  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    button.textContent = "Play";
  }
  function play() {
    const from = time >= episode.steps ? 0 : time, began = performance.now();
    const advance = () => {
      seek(from + ((performance.now() - began) / 1000) * pace(episode));
      if (time < episode.steps) frame = requestAnimationFrame(advance);
      else pause();
    };
    button.textContent = "Pause";
    advance();
  }
  button.onclick = () => episode && (frame === null ? play() : pause());
  scrubber.oninput = () => episode && (pause(), seek(Number(scrubber.value)));

  // A tap shorter than a tick still counts, and only one step is ever on its way to the kernel.
  const held = new Set(), tapped = new Set();
  let timer = null, waiting = false;
  function halt() {
    clearInterval(timer);
    timer = null;
    held.clear();
    tapped.clear();
  }
  function tick() {
    const keys = [...new Set([...held, ...tapped])];
    if (episode.over) return halt();
    if (waiting || !(keys.length || coasts)) return;
    tapped.clear();
    waiting = true;
    model.send({ keys });
  }
  model.on("msg:custom", () => (waiting = false));
  surface.addEventListener("keydown", (event) => {
    if (!episode?.driving || !ARROWS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    held.add(ARROWS[event.key]);
    if (!event.repeat) tapped.add(ARROWS[event.key]);
    timer ??= setInterval(tick, 1000 / pace(episode));
  });
  surface.addEventListener("keyup", (event) => held.delete(ARROWS[event.key]));
  surface.addEventListener("blur", halt);
  surface.addEventListener("click", () => episode?.driving && surface.focus({ preventScroll: true }));
  again.onclick = () => (halt(), model.send({ restart: true }), surface.focus({ preventScroll: true }));

  follow(model, "episode", (latest) => {
    if (latest.steps === undefined) return;
    pause();
    episode = latest;
    show = load(episode);
    scrubber.max = episode.steps;
    again.hidden = !episode.driving;
    set(surface, { tabindex: episode.driving ? 0 : -1 });
    seek(episode.driving ? episode.steps : 0);
  });
  return () => (pause(), halt());
}
