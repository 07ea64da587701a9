"use strict";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// For each token, the mentions that cover it, outermost first.
function layers(mentions, length) {
  const sizes = new Map();
  for (const [, entity] of mentions) sizes.set(entity, (sizes.get(entity) ?? 0) + 1);
  const numbers = new Map([...sizes].filter(([e, size]) => e >= 0 && size > 1).map(([e], n) => [e, n + 1]));
  const pieces = mentions.flatMap(([spans, entity, remark]) =>
    spans.map(([start, end]) => ({ start, end, entity, remark, number: numbers.get(entity), id: `${spans}` })));
  pieces.sort((a, b) => a.start - b.start || b.end - a.end);
  const covering = Array.from({ length }, () => []);
  for (const piece of pieces) {
    for (let token = piece.start; token < Math.min(piece.end, length); token++) covering[token].push(piece);
  }
  return covering;
}

function opened(piece, pane) {
  const node = element("span", "mention");
  Object.assign(node.dataset, { pane, id: piece.id, entity: piece.entity < 0 ? piece.id : piece.entity });
  node.classList.toggle("chained", Boolean(piece.number));
  node.classList.toggle("apart", piece.entity < 0);
  node.classList.toggle("wrong", piece.entity >= 0 && Boolean(piece.remark));
  node.style.setProperty("--hue", ((piece.number ?? 0) * 137.5) % 360);
  return node;
}

// A mention that crosses another, or a line's end, is closed there and opened again.
function line(tokens, covering, start, end, pane) {
  const root = element("div", "");
  const stack = [];
  const close = (depth) => {
    while (stack.length > depth) {
      const [{ number, remark }, node] = stack.pop();
      if (number) node.append(element("sub", "", number));
      if (remark) node.append(element("span", "remark", remark));
    }
  };
  const top = () => stack.at(-1)?.[1] ?? root;
  for (let token = start; token < end; token++) {
    let kept = 0;
    while (kept < stack.length && stack[kept][0] === covering[token][kept]) kept++;
    close(kept);
    if (token > start) top().append(" ");
    for (const piece of covering[token].slice(kept)) stack.push([piece, top().appendChild(opened(piece, pane))]);
    top().append(tokens[token]);
  }
  close(0);
  return root;
}

function rows({ tokens, lines }, panes) {
  const covering = panes.map(([, mentions]) => layers(mentions, tokens.length));
  const titles = panes.length > 1 ? [element("div", "row titles", ...panes.map(([title]) => element("div", "", title)))] : [];
  return titles.concat(lines.map(([start, speaker], index) => {
    const end = lines[index + 1]?.[0] ?? tokens.length;
    const cells = covering.map((each, pane) => line(tokens, each, start, end, pane));
    if (speaker) for (const cell of cells) cell.prepend(element("span", "speaker", `${speaker}:`));
    return element("div", "row", ...cells);
  }));
}

// The hovered mention's entity, and in another pane the entity of the same words.
function light(text, hovered) {
  const mentions = [...text.querySelectorAll(".mention")];
  const entityOf = ({ dataset }) => `${dataset.pane} ${dataset.entity}`;
  const lit = new Set(mentions.filter((each) => each.dataset.id === hovered?.dataset.id).map(entityOf));
  for (const each of mentions) each.classList.toggle("lit", lit.has(entityOf(each)));
}

function chooser(title, names) {
  const select = element("select", title.toLowerCase());
  for (const name of names) select.append(new Option(name, name));
  const label = element("label", "", `${title} `, select);
  label.hidden = names.length === 1 && !names[0];
  if (label.hidden) label.style.display = "none";
  return [label, select];
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const documents = JSON.parse(viewer.querySelector("script").textContent);
  if (!documents.length) continue;
  const [documentLabel, documentChoice] = chooser("Document", documents.map(({ name }) => name));
  const [viewLabel, viewChoice] = chooser("System", Object.keys(documents[0].views));
  const text = element("div", "text");
  const draw = () => {
    const shown = documents[documentChoice.selectedIndex];
    text.replaceChildren();
    for (const row of rows(shown, shown.views[viewChoice.value])) text.append(row);
    text.scrollTop = 0;
  };
  documentChoice.onchange = viewChoice.onchange = draw;
  text.onmouseover = (event) => light(text, event.target.closest(".mention"));
  text.onmouseleave = () => light(text, null);
  const legend = "Mentions with the same number are one entity, and one with none stands alone. " +
    "Italics are non-referring. Point at a mention to see its entity.";
  viewer.append(documentLabel, viewLabel, element("p", "legend", legend), text);
  draw();
}
