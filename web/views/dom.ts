/** Strings become text nodes, never markup, so what a board sends stays text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const created = document.createElement(tag);
  if (className !== "") created.className = className;
  created.append(...children);
  return created;
}

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`The page has no element #${id}`);
  return found as Found;
}

/** Rewriting equal text would drop the reader's selection and make a screen reader repeat it. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export function setLink(link: HTMLAnchorElement, text: string, address: string): void {
  setText(link, text);
  if (link.getAttribute("href") !== address) link.href = address;
}

const shownContents = new WeakMap<Element, string>();

/** Builds the children again only if `content` differs from the last, so that focus stays put. */
export function showContent<Content>(
  target: Element,
  content: Content,
  build: (content: Content) => (Node | string)[],
): void {
  const text = JSON.stringify(content);
  if (shownContents.get(target) !== text) target.replaceChildren(...build(content));
  shownContents.set(target, text);
}

/** Text that the reader has selected stays as it is, so that it can be copied. */
export function setTextUnlessSelected(target: Element, text: string): void {
  const selection = getSelection();
  if (selection?.isCollapsed === false && selection.containsNode(target, true)) return;
  setText(target, text);
}

/** As `showEach`, but a child stays with its key while others come and go around it. */
export function showKeyed<Item>(
  parent: Element,
  items: Item[],
  keyOf: (item: Item) => string,
  create: (item: Item) => HTMLElement,
  fill: (child: HTMLElement, item: Item) => void,
): void {
  const keys = new Set(items.map(keyOf));
  const kept = new Map<string, HTMLElement>();
  for (const child of [...parent.children] as HTMLElement[]) {
    const key = child.dataset.key as string;
    if (keys.has(key)) kept.set(key, child);
    else child.remove();
  }
  items.forEach((item, index) => {
    const child = kept.get(keyOf(item)) ?? create(item);
    const present = parent.children.item(index);
    if (present !== child) {
      child.dataset.key = keyOf(item);
      parent.insertBefore(child, present);
    }
    fill(child, item);
  });
}

/** A child for each item, filled in place, so that focus and tooltips outlast a draw. */
export function showEach<Item, Child extends HTMLElement>(
  parent: Element,
  items: Item[],
  create: () => Child,
  fill: (child: Child, item: Item) => void,
): void {
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
  items.forEach((item, index) => {
    fill((parent.children[index] ?? parent.appendChild(create())) as Child, item);
  });
}
