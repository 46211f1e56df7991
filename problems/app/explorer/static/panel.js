// The controls at the left. What depends on the classes is built when the server has named them.

import { button, el, fill, grouped, label, newId } from "./dom.js";
import { className, colour, lineKey, look, ruleName, surface } from "./look.js";

const WORDS = { sd: "deviation", mu: "μ", sigma: "σ" };
const box = (title, open, ...content) => el("details", { open }, el("summary", {}, title), content);
const hint = (...words) => el("p", { class: "hint" }, words);

export class Panel {
  constructor(studio, lessons) {
    this.studio = studio;
    this.controls = studio.controls;
    this.lessons = el(
      "select",
      { class: "lesson", "aria-label": "Lesson", onchange: () => studio.lesson(this.lessons.value) },
      el("option", { value: "", hidden: true }, "Choose a lesson…"),
      grouped(lessons, "group").map(([group, each]) =>
        el(
          "optgroup",
          { label: group },
          each.map(({ name, title }) => el("option", { value: name }, title)),
        ),
      ),
    );
    this.body = el("div");
    this.node = el("section", { class: "panel", "aria-label": "Controls" }, this.lessons, this.body, this.#upload());
  }

  rebuild() {
    const { studio } = this;
    const { data } = studio.state;
    [this.classes, this.costs, this.point, this.built] = [el("div"), el("div"), el("div"), null];
    this.add = button("Add class", () => studio.addClass());
    this.remove = button("Remove", () => studio.removeClass(), { "aria-label": "Remove the last class" });
    const actions = data ? button("Edit the estimates", () => studio.adoptEstimates()) : [this.add, this.remove];
    fill(
      this.body,
      data && this.#data(data),
      this.classes,
      el(
        "div",
        { class: "buttons" },
        actions,
        button("Equal priors", () => studio.equalPriors()),
      ),
      this.#rules(),
      box("Costs", Object.keys(studio.state.costs).length > 0 || Boolean(studio.state.reject), this.costs),
      !data && this.#sample(),
      box("Point to decide", false, this.point),
    );
  }

  update(reply) {
    const { state } = this.studio;
    const shape = JSON.stringify([reply.names, reply.features]);
    if (shape !== this.built) {
      this.built = shape;
      const group =
        reply.names.length > (this.studio.view === "line" ? 3 : 2) || (state.data && reply.names.length > 2)
          ? newId()
          : null;
      this.cards = reply.names.map((name, k) => this.#card(reply, name, k, group));
      fill(this.classes, this.cards);
      fill(this.costs, this.#costs(reply.names));
      fill(this.point, this.#point(reply.features));
    }
    this.cards.forEach((card, k) => {
      card.querySelector("small").textContent = `prior ${reply.sliders[`prior.${k}`].text}`;
      if (state.data) fill(card.querySelector(".estimates"), estimates(reply.estimates[k]));
    });
    this.add.disabled = reply.names.length >= look.colours.length;
    this.remove.disabled = reply.names.length <= 2;
  }

  reveal(k) {
    if (this.cards?.[k]) this.cards[k].open = true;
  }

  #card(reply, name, k, group) {
    const whose = { whose: `of ${label(name)}` };
    const model = this.studio.state.data ? el("table", { class: "estimates" }) : this.#model(reply, k, whose);
    return el(
      "details",
      { class: "class", style: `--own: ${colour(k)}`, name: group, open: !group || k === 0 },
      el("summary", {}, className(name, k), el("small")),
      model,
      this.controls.number(`prior.${k}`, "prior", whose),
    );
  }

  #model(reply, k, whose) {
    const prefix = `classes.${k}.`;
    const paths = Object.keys(reply.sliders).filter((path) => path.startsWith(prefix));
    const family = Object.keys(this.studio.state.classes[k]).find((key) => key !== "name");
    const [first, second] = reply.features.map((name, j) => label(name.length > 3 ? `x${j + 1}` : name));
    const words = {
      ...WORDS,
      "mean.0": `mean ${first}`,
      "mean.1": `mean ${second}`,
      "covariance.0.1": "covariance",
      "covariance.0.0": `variance ${first}`,
      "covariance.1.1": `variance ${second}`,
    };
    const rows = paths.map((path) => {
      const key = path.slice(prefix.length + family.length + 1);
      return this.controls.number(path, words[key] ?? key, whose);
    });
    return [
      family !== "normal" && hint(paths.length ? family : `This ${family} is as the problem file gives it.`),
      rows,
    ];
  }

  #rules() {
    const { controls, studio } = this;
    const rules = Object.keys(look.rules);
    const choice = controls.choice(
      "rule",
      studio.view === "line" ? "decide by" : "shade by",
      rules.map((rule) => [rule, ruleName(rule)]),
    );
    if (studio.view === "line") return box("Rule", true, choice, controls.tick("logarithms", "draw logarithms below"));
    const key = (rule) => lineKey(surface(rule));
    return box(
      "Surfaces",
      true,
      choice,
      rules.map((rule) =>
        controls.tick(`shown.${rule}`, ruleName(rule), { key: key(rule), locked: () => studio.state.rule === rule }),
      ),
      studio.state.data && controls.tick("data.whole", ruleName("whole"), { key: key("whole") }),
      el(
        "div",
        { class: "buttons", style: "gap: 0 .9rem; margin: .3rem 0 0" },
        controls.tick("equation", "equation"),
        controls.tick("scan", "grid scan"),
      ),
      controls.number("cells", "grid cells", { range: { min: 10, max: 200, step: 5 } }),
    );
  }

  #costs(names) {
    const { controls, studio } = this;
    const rows = names.flatMap((truth, k) =>
      names.map(
        (decided, r) =>
          (r !== k || `${r}-${k}` in studio.state.costs) &&
          controls.number(`costs.${r}-${k}`, `deciding ${label(decided)} when it is ${label(truth)}`, {
            whose: "costs",
            stacked: true,
          }),
      ),
    );
    return [
      rows,
      studio.view === "line" && controls.number("reject", "reject cost", { slider: false, placeholder: "no rejects" }),
    ];
  }

  #sample() {
    const { controls, studio } = this;
    return box(
      "Simulated sample",
      true,
      controls.number("sample.size", "points", { range: { min: 20, max: 10000, step: 20 } }),
      el(
        "div",
        { class: "buttons" },
        button("Draw again", () => studio.set("sample.seed", studio.state.sample.seed + 1)),
      ),
    );
  }

  #point(features) {
    return [
      features.map((name, j) =>
        this.controls.number(`point.${j}`, label(name), { whose: "of the point", slider: false }),
      ),
      el(
        "div",
        { class: "buttons" },
        button("Clear", () => this.studio.set("point", null)),
        hint("Or click in the picture."),
      ),
    ];
  }

  #data(data) {
    const { controls, studio } = this;
    const columns = data.names.map((name, j) => [j, name]);
    return box(
      `${data.origin}: ${data.rows} rows`,
      true,
      data.notes.map((note) => hint(note)),
      data.names.length > 2 && ["across", "up"].map((way, j) => controls.choice(`data.columns.${j}`, way, columns)),
      controls.number("data.train", "training rows"),
      controls.choice(
        "data.covariance",
        "covariance",
        ["separate", "pooled", "diagonal"].map((kind) => [kind, kind]),
      ),
      controls.choice("data.judged", "count on", [
        ["test", "the other rows"],
        ["training", "the training rows"],
      ]),
      el(
        "div",
        { class: "buttons" },
        button("Shuffle the rows", () => studio.set("data.shuffle", studio.state.data.shuffle + 1)),
      ),
    );
  }

  #upload() {
    let chosen = null;
    const load = () => chosen && this.studio.upload(chosen, column.value, drop.checked);
    const file = el("input", {
      type: "file",
      "aria-label": "Table to load",
      onchange: () => {
        chosen = file.files[0];
        file.value = ""; // so that the same file can be chosen again once it is mended
        load();
      },
    });
    const column = el("input", { id: newId(), type: "text", placeholder: "find it", onchange: load });
    const drop = el("input", { type: "checkbox", onchange: load });
    return box(
      "Load a table",
      false,
      hint("CSV, text or xlsx: the features, and a column of classes."),
      this.controls.place("upload", file),
      el("div", { class: "row wide" }, el("label", { for: column.id }, "class column"), column),
      el("label", { class: "tick" }, drop, "leave out rows with gaps"),
    );
  }
}

function estimates({ count, normal }) {
  const row = (name, values) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      [values].flat().map((value) => el("td", {}, value)),
    );
  const spread =
    normal.covariance?.map((values, j) => row(j ? "" : "covariance", values)) ?? row("variance", normal.variance);
  return [row("rows", String(count)), row("mean", normal.mean), spread];
}
