// The "try it" box. What users wrote enters the page only as text nodes.

const TYPING_MS = 200;
const MAX_BARS = 21;
const form = document.getElementById("try");
const answer = document.getElementById("answer");
const at = (path) => new URL(path, location.origin + location.pathname);
let turn = 0;
let timer;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function styled(made, name, value) {
  made.style.setProperty(name, value);
  return made;
}

const signed = (stars) => (stars <= -0.005 ? "−" : "+") + Math.abs(stars).toFixed(2);
const mood = (stars) => (Math.abs(stars) < 0.005 ? "" : stars > 0 ? "good" : "bad");

const ask = (path, body) => fetch(at(path), { method: "POST", body: JSON.stringify(body) });
const typed = () => Object.fromEntries(new FormData(form));

async function predict() {
  const mine = ++turn;
  let shown;
  try {
    const reply = await ask("predict?explain=true", typed());
    const prediction = await reply.json();
    shown = reply.ok ? show(prediction) : [element("p", { className: "bad" }, prediction.error)];
  } catch {
    shown = [element("p", { className: "bad" }, "The server does not answer.")];
  }
  if (mine !== turn) return;
  const scrolled = answer.querySelector(".reading")?.scrollTop ?? 0;
  answer.replaceChildren(...shown);
  answer.querySelector(".reading")?.scrollTo(0, scrolled);
}

function show(prediction) {
  const { baseline, words, signals, product, reviewer, title, text } = prediction.explanation;
  const part = (name, stars) => element("span", {}, `${name} `, element("b", { className: mood(stars) }, signed(stars)));
  const history = prediction.reviewer_id ? `reviewer (${prediction.reviewer_history.toLocaleString("en")} learned)` : "reviewer";
  return [
    element("div", { className: "verdict" }, element("b", {}, prediction.predicted_rating.toFixed(2)),
      element("div", { className: "parts" }, element("span", {}, "baseline ", element("b", {}, baseline.toFixed(2))),
        part("words", words), signals ? part("signals", signals) : "",
        part(prediction.product_id && !product ? "product (unknown)" : "product", product), part(history, reviewer))),
    bars(prediction),
    coloured(title.length ? [...title, { text: "\n", stars: null }, ...text] : text),
  ];
}

// On a fine scale, one bar takes in several stars.
function bars({ probabilities, predicted_star }) {
  const stars = JSON.parse(document.getElementById("stars").textContent);
  if (stars.length !== probabilities.length) return "";
  const width = Math.ceil(stars.length / MAX_BARS);
  const groups = [];
  for (let first = 0; first < stars.length; first += width) {
    const chance = probabilities.slice(first, first + width).reduce((sum, each) => sum + each);
    groups.push({ stars: stars.slice(first, first + width), chance });
  }
  const highest = Math.max(...groups.map((group) => group.chance));
  const columns = groups.map(({ stars, chance }) => {
    const percent = `${Math.round(100 * chance)}%`;
    const name = stars.length > 1 ? `${stars[0]} to ${stars.at(-1)}` : stars[0];
    return element("div", { className: stars.includes(predicted_star) ? "median" : "", title: `${name}: ${percent}` },
      element("small", {}, percent), styled(element("i", {}), "--share", chance / highest), element("span", {}, `${stars[0]}`));
  });
  return element("div", { className: groups.length > 10 ? "chances many" : "chances" }, ...columns);
}

function coloured(pieces) {
  const strongest = pieces.reduce((most, piece) => Math.max(most, Math.abs(piece.stars)), 0.05);
  const reading = element("p", { className: "reading", dir: "auto" });
  for (const { text, stars } of pieces) {
    const word = () => element("mark", { className: mood(stars), title: `${signed(stars)} stars` }, text);
    reading.append(stars === null ? text : styled(word(), "--share", Math.abs(stars) / strongest));
  }
  return reading;
}

async function offerIds() {
  const reply = await fetch(at("examples")).catch(() => null);
  if (!reply?.ok) return [];
  const { reviewers, products } = await reply.json();
  const option = (value, label = "") => element("option", { value, label });
  const about = (each) => `${each.history.toLocaleString("en")} learned`;
  document.getElementById("reviewers").replaceChildren(...reviewers.map((each) => option(each.reviewer_id, about(each))));
  document.getElementById("products").replaceChildren(...products.map((id) => option(id)));
  return reviewers;
}

// Of the typed review: one who is harsh on praise may be mild on complaints.
async function harshestFirst() {
  const reviews = (await offerIds()).map(({ reviewer_id }) => ({ ...typed(), reviewer_id }));
  const reply = await ask("predict", reviews).catch(() => null);
  return reply?.ok ? (await reply.json()).sort((one, other) => one.predicted_rating - other.predicted_rating) : [];
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(predict, TYPING_MS);
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("click", async ({ target }) => {
  if (!target.dataset.pick) return;
  const reviewers = target.dataset.pick === "none" ? [] : await harshestFirst();
  form.elements.reviewer_id.value = reviewers.at(target.dataset.pick === "harsh" ? 0 : -1)?.reviewer_id ?? "";
  predict();
});
for (const name of ["reviewer_id", "product_id"]) form.elements[name].addEventListener("focus", offerIds);
// The model goes on learning. The answer stays still under the pointer, for the words' tooltips.
document.addEventListener("refreshed", () => answer.querySelector("mark:hover") || predict());
predict();
