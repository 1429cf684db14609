/** The server sends an event this often even when nothing changes, so that silence means a lost connection. */
export const HEARTBEAT_MS = 5000;

/**
 * Runs in the browser. On each event it fetches the page that is shown, and changes only the nodes that differ, which
 * keeps the focus, the selection, the scroll position and what is being typed.
 */
export const SCRIPT = `'use strict';
const PATIENCE_MS = ${HEARTBEAT_MS * 3};
const lost = document.getElementById('lost');
let events, watchdog, isFetching, isOwed;

function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.id === 'filter' || node.dataset.copied || node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === 'open') continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  const keyOf = (child) => child.id || child.nodeName;
  const spare = new Map();
  for (const child of node.childNodes) spare.set(keyOf(child), [...(spare.get(keyOf(child)) ?? []), child]);
  const children = [...fresh.childNodes].map((child) => {
    const own = spare.get(keyOf(child))?.shift();
    if (own) patch(own, child);
    return own ?? child;
  });
  for (const left of [...spare.values()].flat()) left.remove();
  children.forEach((child, at) => node.childNodes[at] === child || node.insertBefore(child, node.childNodes[at] ?? null));
}

function show(page) {
  const focused = document.activeElement;
  const row = focused.closest('tr[id]')?.id;
  patch(document.getElementById('view'), page.getElementById('view'));
  document.title = page.title;
  // A node that is moved loses the focus, and a row may have gone to the other table.
  const heir = focused.isConnected ? focused : document.getElementById(row)?.querySelector('a');
  if (heir !== document.activeElement) heir?.focus({ preventScroll: true });
}

function setLost(isLost) {
  if (document.body.classList.contains('is-lost') === isLost) return;
  document.body.classList.toggle('is-lost', isLost);
  const at = document.getElementById('now').textContent;
  lost.textContent = isLost ? 'The connection is lost. This page shows how things stood at ' + at + ', and keeps trying.' : '';
  if (isLost) document.title = 'Offline: ' + document.title;
}

async function refresh() {
  isOwed = isFetching;
  if (isFetching) return;
  isFetching = true;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (!page.getElementById('view')) throw new Error('not a page of the dashboard');
    show(page);
    setLost(false);
  } catch {
    setLost(true);
  }
  isFetching = false;
  if (isOwed) refresh();
}

function expectEvent() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => (setLost(true), connect(), refresh()), PATIENCE_MS);
}

// A browser allows a host only six connections, so a tab that is not in view gives its own back.
function connect() {
  events?.close();
  clearTimeout(watchdog);
  if (document.hidden) return;
  events = new EventSource('/events');
  events.onmessage = () => (expectEvent(), refresh());
  events.onerror = () => events.readyState === EventSource.CONNECTING && refresh();
  expectEvent();
}

function applyFilter(event) {
  event.preventDefault();
  const given = [...new FormData(document.querySelector('form'))].filter(([, value]) => value);
  history.replaceState(null, '', given.length ? '/?' + new URLSearchParams(given) : '/');
  refresh();
}

async function copy(button) {
  const code = button.previousElementSibling;
  // There is no clipboard on a page that is neither local nor HTTPS.
  const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  if (!isCopied) getSelection().selectAllChildren(code);
  button.textContent = button.dataset.copied = isCopied ? 'Copied' : 'Selected';
  setTimeout(() => ((button.textContent = 'Copy'), delete button.dataset.copied), 1500);
}

document.addEventListener('visibilitychange', connect);
document.addEventListener('input', applyFilter);
document.addEventListener('submit', applyFilter);
document.addEventListener('click', ({ target }) => target.matches('[data-copy]') && copy(target));
document.addEventListener('keydown', (event) => {
  const filter = document.getElementById('filter');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || !filter || event.target === filter) return;
  event.preventDefault();
  filter.focus();
});
connect();
`;
