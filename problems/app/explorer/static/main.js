// Puts the three views together.

import { ask } from "./api.js";
import { look } from "./look.js";
import { Practice } from "./practice.js";
import { Studio } from "./studio.js";

function begin(start) {
  Object.assign(look, { colours: start.colours, rules: start.rules });
  const show = ({ view, state }) => {
    views[view].open(state);
    location.hash = view;
  };
  const views = {
    line: new Studio("line", start, show),
    plane: new Studio("plane", start, show),
    practice: new Practice(start, show),
  };
  const toggle = document.querySelector("#show-derivation");
  const route = () => {
    const name =
      Object.keys(views).find((each) => location.hash === `#${each}`) ??
      start.opening?.view ??
      (start.problem ? "practice" : "line");
    for (const [each, view] of Object.entries(views)) view.node.hidden = each !== name;
    for (const link of document.querySelectorAll("header a"))
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    toggle.hidden = name === "practice";
    views[name].shown();
  };
  document.querySelector("main").append(...Object.values(views).map((view) => view.node));
  toggle.addEventListener("change", ({ target }) => {
    document.body.classList.toggle("no-derivation", !target.checked);
    for (const studio of [views.line, views.plane]) if (studio.state) studio.changed();
  });
  window.addEventListener("hashchange", route);
  if (start.opening) views[start.opening.view].open(start.opening.state);
  route();
}

ask("start").then(begin, (fault) =>
  Object.assign(document.querySelector("#trouble"), { hidden: false, textContent: fault.message }),
);
