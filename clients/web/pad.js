// The pad holds either strokes or one picture file. Strokes are in units of which it is WIDTH wide.
"use strict";

const WIDTH = 720;
const PEN_WIDTH = 1 / 28; // Of the height.
const KEY_STEP = 20;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Pad {
  #element = document.getElementById("pad");
  #canvas = document.getElementById("ink");
  #strokes = [];
  #file = null;
  #bitmap = null; // Of the file, if this browser can decode it.
  #pointer = null; // The one that is drawing.
  #pen = { at: [WIDTH / 3, 5 * KEY_STEP], down: false }; // The keyboard's.
  #onChange;

  // `onChange(replaced)` follows every edit; `replaced` means that older answers no longer apply.
  constructor(onChange) {
    this.#onChange = onChange;
    const on = (type, handle) => this.#element.addEventListener(type, handle);
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#drag(event));
    on("lostpointercapture", () => (this.#pointer = null));
    on("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#paint()).observe(this.#element);
  }

  get empty() {
    return !this.#file && this.#strokes.length === 0;
  }

  // What to send: the file as it is, or the strokes as a PNG.
  async picture() {
    if (this.#file) return this.#file;
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [WIDTH, this.#height];
    const context = canvas.getContext("2d");
    context.fillStyle = "#fff";
    context.fillRect(0, 0, canvas.width, canvas.height);
    this.#trace(context, "#000");
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  async open(file) {
    const bitmap = await createImageBitmap(file).catch(() => null);
    this.#replace([], file, bitmap);
  }

  clear() {
    this.#replace([]);
  }

  undo() {
    this.#replace(this.#strokes.slice(0, -1));
  }

  // Draws the boxes of a reading's digits and marks, each with its answer.
  annotate(reading) {
    const symbols = this.#file && !this.#bitmap ? [] : [...reading.digits, ...reading.marks];
    const { x, y, scale } = this.#placement;
    const boxes = symbols.map(({ digit, mark, box }) => {
      const [left, top] = [x + scale * box[0], y + scale * box[1]];
      const element = document.createElement("div");
      element.className = mark ? "mark" : "digit";
      element.classList.toggle("at-top", top < this.#height / 12);
      // The unit is the pad's width, so they stay in place when its shape changes.
      const units = (value) => `${(100 * value) / WIDTH}cqw`;
      [element.style.left, element.style.top] = [units(left), units(top)];
      [element.style.width, element.style.height] = [units(scale * box[2]), units(scale * box[3])];
      element.appendChild(document.createElement("span")).textContent = mark ?? digit;
      return element;
    });
    document.getElementById("boxes").replaceChildren(...boxes);
  }

  get #height() {
    return Math.round((WIDTH * this.#element.clientHeight) / this.#element.clientWidth);
  }

  // Where the pixels of what was sent lie on the pad.
  get #placement() {
    if (!this.#bitmap) return { x: 0, y: 0, scale: 1 };
    const { width, height } = this.#bitmap;
    const scale = 0.92 * Math.min(WIDTH / width, this.#height / height);
    return { x: (WIDTH - scale * width) / 2, y: (this.#height - scale * height) / 2, scale };
  }

  #replace(strokes, file = null, bitmap = null) {
    this.#bitmap?.close();
    [this.#strokes, this.#file, this.#bitmap] = [strokes, file, bitmap];
    this.#pointer = null;
    this.#pen.down = false;
    document.getElementById("boxes").replaceChildren();
    this.#paint();
    this.#onChange(true);
  }

  #begin(point) {
    if (this.#file) this.clear();
    this.#strokes.push([point]);
    this.#extend([point]);
  }

  #extend(points) {
    this.#strokes.at(-1).push(...points);
    this.#paint();
    this.#onChange(false);
  }

  #pointOf(event) {
    const { left, top, width } = this.#element.getBoundingClientRect();
    return [(WIDTH * (event.clientX - left)) / width, (WIDTH * (event.clientY - top)) / width];
  }

  #press(event) {
    if (event.button !== 0 || this.#pointer !== null) return;
    this.#element.classList.remove("by-keys");
    this.#pen.down = false;
    this.#begin(this.#pointOf(event));
    this.#pointer = event.pointerId;
    this.#element.setPointerCapture(event.pointerId);
  }

  #drag(event) {
    if (event.pointerId !== this.#pointer) return;
    const steps = event.getCoalescedEvents?.() ?? [];
    this.#extend((steps.length > 0 ? steps : [event]).map((step) => this.#pointOf(step)));
  }

  #key(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const pen = this.#pen;
    if (event.key in ARROWS) {
      const limits = [WIDTH, this.#height];
      pen.at = pen.at.map((value, axis) =>
        Math.max(0, Math.min(limits[axis], value + KEY_STEP * ARROWS[event.key][axis])),
      );
      if (pen.down) this.#extend([pen.at]);
    } else if (event.key === " " || event.key === "Enter") {
      const down = !pen.down;
      if (down) this.#begin(pen.at);
      pen.down = down;
    } else {
      return;
    }
    event.preventDefault();
    this.#element.classList.add("by-keys");
    this.#paint();
  }

  #trace(context, colour) {
    Object.assign(context, { strokeStyle: colour, lineCap: "round", lineJoin: "round" });
    context.lineWidth = PEN_WIDTH * this.#height;
    context.beginPath();
    for (const [first, ...rest] of this.#strokes) {
      context.moveTo(first[0] + 0.01, first[1]); // A line of no length would leave no dot.
      for (const point of rest) context.lineTo(...point);
    }
    context.stroke();
  }

  #paint() {
    const canvas = this.#canvas;
    canvas.width = Math.round(this.#element.clientWidth * devicePixelRatio);
    canvas.height = Math.round(this.#element.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(canvas.width / WIDTH, canvas.width / WIDTH);
    this.#trace(context, "#1d2033");
    if (this.#bitmap) {
      const { x, y, scale } = this.#placement;
      context.drawImage(this.#bitmap, x, y, scale * this.#bitmap.width, scale * this.#bitmap.height);
    }

    const hint = document.getElementById("hint");
    hint.hidden = this.#strokes.length > 0 || this.#bitmap !== null;
    hint.textContent = this.#file
      ? `This browser cannot show ${this.#file.name}`
      : "Draw here, or drop or paste a picture";
    const pen = document.getElementById("pen");
    [pen.style.left, pen.style.top] = this.#pen.at.map((value) => `${(100 * value) / WIDTH}cqw`);
    pen.classList.toggle("down", this.#pen.down);
  }
}
