// What the plan and the profile share.

const style = getComputedStyle(document.documentElement);
export const COLOUR = Object.fromEntries(
  ["ground", "rule", "dim", "text", "fan", "advisory", "caution", "warning", "emergency", "first", "second"].map((name) => [
    name,
    style.getPropertyValue(`--${name}`),
  ]),
);

/** A cleared context that draws in CSS pixels, its size, and the size of the page's text. */
export function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.clearRect(0, 0, across, down);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  return { pen, width, height, em: parseFloat(style.fontSize) };
}

export function stroke(pen, points, colour, width, { alpha = 1, dash = [] } = {}) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  pen.setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
  pen.globalAlpha = 1;
}

export function write(pen, text, x, y, colour, size, { align = "left", bold = false } = {}) {
  pen.font = `${bold ? 700 : 500} ${size}px system-ui, sans-serif`;
  Object.assign(pen, { textAlign: align, fillStyle: colour, strokeStyle: COLOUR.ground, lineWidth: size / 3.5 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** Wider and brighter where likelier. */
export function strokeCandidate(pen, points, probability, em, emphasis = 1) {
  const weight = Math.sqrt(probability);
  stroke(pen, points, COLOUR.fan, (em / 15) * (0.7 + 3.6 * weight), { alpha: emphasis * Math.min(1, 0.1 + weight) });
}
