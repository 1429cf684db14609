import { BranchProjects } from '../controller/branch-projects.js';
import { listOf, markup, type Part } from '../reports/markup.js';
import type { Board, Snapshot } from './board.js';
import { sentence, timeOf } from './parts.js';

export interface Page {
  readonly title: string;
  readonly body: Part;
}

const MOST_LISTED = 10;
const MODEL = markup`<div id="model" class="callout blue"><b>This is a model.</b> No cluster is behind it: its pods and the canary's numbers are made up. Its decisions and commits are Wavegate's own.</div>`;

export function firstFew(texts: readonly string[]): Part {
  const more = texts.length - MOST_LISTED;
  return listOf([
    ...texts.slice(0, MOST_LISTED).map((text) => sentence(text)),
    ...(more > 0 ? [`and ${more} more`] : []),
  ]);
}

function originOf({ source }: Board): Part {
  return source instanceof BranchProjects
    ? markup`the branch <code>${source.workspace.branch}</code>`
    : markup`the work tree. If <code>advance</code> runs elsewhere, add <code>--remote</code>`;
}

/** The script brings `#view` up to date. `#lost` is the script's own, since it shows when no page can be had. */
export function pageHtml({ title, body }: Page, board: Board, { stale, now }: Snapshot): string {
  const doubt =
    stale.length > 0 &&
    markup`<div class="callout amber"><b>This may be out of date.</b> It shows what was last read, and keeps trying.${firstFew(stale)}</div>`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${stale.length > 0 && 'Stale: '}${title} · Wavegate</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/style.css">
<script src="/live.js" defer></script>
</head>
<body>
<div id="lost" role="alert"></div>
<div id="view">
<header><a href="/">Wavegate</a><span id="pulse" class="badge ${stale.length > 0 ? 'amber' : 'green'}">${stale.length > 0 ? 'stale' : 'live'}</span></header>
<main>${board.isModel && MODEL}<div id="stale" role="alert">${doubt}</div>${body}</main>
<footer class="soft">Read-only, as of <span id="now">${timeOf(now)}</span>. It reads ${originOf(board)}. <a href="/api/graphs">JSON</a></footer>
</div>
</body>
</html>
`.source;
}
