// How each kind of mark is drawn. Positions arrive as fractions of the axes, so a panel resizes
// by CSS alone: curves sit in a stretched viewBox, and everything else is placed in per cent.

const SPAN = 1000;
const across = (fraction) => `${(100 * fraction).toFixed(2)}%`;
const down = (fraction) => across(1 - fraction);
const paint = (mark, i = 0) => `var(--gp-${mark.colors[i % mark.colors.length]})`;
const range = (length) => Array.from({ length }, (_, i) => i);

// Like selection.html, but leaves alone what has not changed. Python has escaped the text.
function write(selection, html) {
  return selection.each(function (datum, i) {
    const wanted = typeof html === "function" ? html(datum, i) : html;
    if (this.written !== wanted) this.innerHTML = this.written = wanted;
  });
}

// The path through `length` points from `start` on. Curves may share one row of x.
function curve(x, y, start, length) {
  const trace = d3.line().digits(1)
    .x((i) => SPAN * x[(start + i) % x.length])
    .y((i) => SPAN * (1 - y[start + i]));
  return trace(range(length)) ?? "";
}

function paths(layer, outlines) {
  layer.attr("viewBox", `0 0 ${SPAN} ${SPAN}`).attr("preserveAspectRatio", "none");
  return layer.selectAll("path").data(outlines).join("path").attr("d", (outline) => outline);
}

const DRAW = {
  line(layer, mark) {
    let end = 0;
    paths(layer, mark.lengths.map((n) => curve(mark.x, mark.y, (end += n) - n, n)))
      .style("stroke", (_, i) => paint(mark, i))
      .style("fill", (_, i) => (mark.fill ? paint(mark, i) : "none"))
      .attr("fill-opacity", mark.fill)
      .attr("stroke-width", mark.width)
      .attr("stroke-dasharray", mark.dashed ? "5 5" : null);
  },

  band(layer, mark) {
    const x = [...mark.x, ...[...mark.x].reverse()];
    const y = [...mark.y, ...[...mark.y2].reverse()];
    paths(layer, [curve(x, y, 0, x.length)]).style("fill", paint(mark));
  },

  points(layer, mark) {
    const visible = (i) => Math.max(Math.abs(mark.x[i] - 0.5), Math.abs(mark.y[i] - 0.5)) < 0.502;
    layer.selectAll("circle").data(range(mark.x.length)).join("circle")
      .attr("cx", (i) => across(mark.x[i]))
      .attr("cy", (i) => down(mark.y[i]))
      .attr("r", (i) => (visible(i) ? mark.size : 0))
      .style("fill", (i) => (mark.hollow ? "none" : paint(mark, i)))
      .style("stroke", (i) => (mark.hollow ? paint(mark, i) : null));
  },

  bars(layer, mark) {
    layer.selectAll("rect").data(range(mark.x.length)).join("rect")
      .attr("x", (i) => across(Math.min(mark.x[i], mark.x2[i])))
      .attr("width", (i) => across(Math.abs(mark.x2[i] - mark.x[i])))
      .attr("y", (i) => down(Math.max(mark.y[i], mark.y2[i])))
      .attr("height", (i) => across(Math.abs(mark.y[i] - mark.y2[i])))
      .style("fill", (i) => paint(mark, i));
  },

  text(layer, mark) {
    layer.selectAll("span").data(mark.texts).join("span")
      .attr("class", `gp-${mark.align}`)
      .style("left", (_, i) => across(mark.x[i]))
      .style("top", (_, i) => down(mark.y[i]))
      .style("--gp-tint", paint(mark))
      .call(write, (text) => text);
  },

  heatmap(layer, mark) {
    const canvas = layer.selectAll("canvas").data([mark]).join("canvas");
    const rows = mark.z.length / mark.columns;
    const image = new ImageData(mark.columns, rows);
    const [low, high] = mark.ramp;
    for (let i = 0; i < mark.z.length; i++) {
      const shade = mark.diverging ? 2 * mark.z[i] - 1 : mark.z[i];
      const rgb = shade < 0 ? low : high;
      for (let channel = 0; channel < 3; channel++) image.data[4 * i + channel] = rgb[channel];
      image.data[4 * i + 3] = 255 * Math.abs(shade);
    }
    // The canvas fills the panel, and the transform carries it to its edges, flips included.
    const [[left, right], [first, last]] = [mark.x, mark.y];
    canvas.attr("width", mark.columns).attr("height", rows)
      .style("image-rendering", mark.smooth ? null : "pixelated")
      .style("transform", `translate(${across(left)}, ${down(first)}) scale(${right - left}, ${first - last})`);
    canvas.node().getContext("2d").putImageData(image, 0, 0);
  },
};

// Whether two marks hold the same values. Setting one again would cost the browser a new layout.
function same(a, b) {
  if (!(a instanceof Object && b instanceof Object)) return a === b;
  if (a.length !== undefined) return a.length === b.length && a.every((entry, i) => same(entry, b[i]));
  return same(Object.entries(a), Object.entries(b));
}

function drawMarks(plot, marks) {
  plot.selectChildren(".gp-mark")
    .data(marks.filter((mark) => mark.kind in DRAW), (mark, i) => `${mark.kind} ${i}`)
    .join((enter) => enter.append((mark) => (["text", "heatmap"].includes(mark.kind)
      ? document.createElement("div")
      : document.createElementNS("http://www.w3.org/2000/svg", "svg"))))
    .attr("class", (mark) => `gp-mark gp-${mark.kind}`)
    .attr("aria-hidden", (mark) => (mark.kind === "text" ? null : "true"))
    .style("opacity", (mark) => mark.opacity)
    .each(function (mark) {
      if (!this.drawn || !same(mark, this.drawn)) DRAW[mark.kind](d3.select(this), mark);
      this.drawn = mark;
    });
}

// The legend's entry for a mark.
function legendKey(mark) {
  if (mark.kind === "heatmap") {
    const [low, high] = mark.ramp.map((rgb) => `rgb(${rgb})`);
    const ramp = `linear-gradient(90deg, ${mark.diverging ? `${low}, ` : ""}transparent, ${high})`;
    const bar = `<i class="gp-key-ramp" style="background:${ramp};opacity:${mark.opacity}"></i>`;
    return `<span>${mark.label}:</span><span>${mark.limits[0]}</span>${bar}<span>${mark.limits[1]}</span>`;
  }
  const shape = mark.dashed ? "dashed" : mark.hollow ? "hollow" : mark.kind;
  const opacity = mark.kind === "band" ? Math.min(1, 1.4 * mark.opacity) : 1;
  const swatches = [...new Set(mark.colors)].slice(0, 3)
    .map((color) => `<i class="gp-key-${shape}" style="color:var(--gp-${color});opacity:${opacity}"></i>`);
  return `<span class="gp-swatches">${swatches.join("")}</span><span>${mark.label}</span>`;
}
