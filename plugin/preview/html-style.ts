export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #d9dde3; --text: #1b2129; --soft: #59636f;
  --old: #c3cbd6; --new: #2563d9; --on-new: #fff; --serving: #b4530a;
  --red: #b3202c; --red-tint: #fdecee; --green: #16692f; --green-tint: #e3f7e8;
  --amber: #805400; --amber-tint: #fff4d6; --blue: #1c54bd; --blue-tint: #e6eefd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --card: #171c23; --line: #2f3742; --text: #e4e9ef; --soft: #9aa5b2;
    --old: #465162; --new: #6ea3ff; --on-new: #0e1116; --serving: #ffb35c;
    --red: #ff9099; --red-tint: #3a1a1f; --green: #74d68f; --green-tint: #142e1d;
    --amber: #f0c55e; --amber-tint: #33290f; --blue: #8db7ff; --blue-tint: #182943;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1020px; margin: 0 auto; padding: 36px 20px 64px; overflow-wrap: anywhere; }
code, pre { font: 13px/1.55 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
a { color: inherit; text-decoration-color: var(--line); text-underline-offset: 3px; font-weight: 600; }
h1 { margin: 2px 0; font-size: 28px; line-height: 1.25; }
h1::first-letter { text-transform: uppercase; }
h2 { margin: 0; font-size: 19px; }
h2 .verdict { margin-left: 8px; vertical-align: 2px; }
h3 { margin: 22px 0 8px; }
h3, th, dt, .product { color: var(--soft); font-size: 12px; font-weight: 600; letter-spacing: .04em; text-transform: uppercase; }
p { margin: 4px 0; }
header { margin-bottom: 22px; }
.soft, figcaption, .legend { color: var(--soft); font-size: 14px; }
section { margin: 16px 0; padding: 20px 24px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
section.verdicts { padding: 6px 12px; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
.verdicts table { min-width: 720px; }
th, td { padding: 9px 12px; text-align: left; vertical-align: baseline; }
th { white-space: nowrap; }
td:not(:nth-child(3)) { overflow-wrap: normal; }
td { border-top: 1px solid var(--line); }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.verdict { padding: 2px 10px; border-radius: 99px; font-size: 13px; font-weight: 600; white-space: nowrap; }
.verdict.rollout, .callout { color: var(--amber); background: var(--amber-tint); }
.verdict.rescale, .verdict.install { color: var(--blue); background: var(--blue-tint); }
.verdict.unchanged { color: var(--green); background: var(--green-tint); }
.verdict.remove, .verdict.held, .callout.held, .callout.downtime, .callout.removed, .callout.errors { color: var(--red); background: var(--red-tint); }
.callout { margin: 10px 0; padding: 10px 16px; border-left: 4px solid; border-radius: 6px; }
.callout span, .callout li { color: var(--text); }
ul { margin: 4px 0; padding-left: 20px; }
dl { display: flex; flex-wrap: wrap; gap: 10px; margin: 18px 0 0; }
dl div { flex: 1 1 auto; padding: 10px 14px; background: var(--page); border-radius: 8px; }
dd { margin: 0; font-size: 18px; font-weight: 600; }
figure { margin: 10px 0 0; overflow-x: auto; }
figcaption b { margin-right: 6px; color: var(--text); }
svg { display: block; width: 100%; min-width: 640px; }
svg text { fill: var(--soft); font-size: 11px; text-anchor: middle; }
svg .axis { text-anchor: end; }
svg .side { text-anchor: start; }
svg .old { fill: var(--old); }
svg .new { fill: var(--new); }
svg .on-old { fill: var(--text); }
svg .on-new { fill: var(--on-new); font-weight: 600; }
svg .base { stroke: var(--line); }
svg .rule { stroke: var(--soft); stroke-dasharray: 3 4; }
svg .serving { fill: none; stroke: var(--serving); stroke-width: 2; pointer-events: none; }
.legend span { display: inline-block; margin-right: 18px; }
.legend span::before { content: ""; display: inline-block; width: 12px; height: 12px; margin-right: 6px; border-radius: 2px; background: var(--old); vertical-align: -1px; }
.legend .new::before { background: var(--new); }
.legend .serving::before { width: 16px; height: 2px; background: var(--serving); vertical-align: 4px; }
.cause { margin: 8px 0; }
.cause > code { font-weight: 600; }
.cause div { padding-left: 16px; color: var(--soft); }
.cause del, .cause ins { padding: 1px 2px; border-radius: 3px; font-weight: 600; text-decoration: none; }
.cause del { color: var(--red); background: var(--red-tint); }
.cause ins { color: var(--green); background: var(--green-tint); }
.note { margin-top: 12px; padding-left: 12px; border-left: 3px solid var(--line); }
details { margin: 8px 0; border: 1px solid var(--line); border-radius: 8px; overflow: hidden; }
summary { padding: 7px 12px; background: var(--page); cursor: pointer; }
summary .count { float: right; margin-left: 8px; font-size: 13px; }
.plus { color: var(--green); }
.minus { color: var(--red); }
pre { margin: 0; white-space: pre-wrap; }
pre > * { display: block; padding: 0 12px; text-decoration: none; }
pre ins { background: var(--green-tint); }
pre del { background: var(--red-tint); }
pre i { padding: 3px 12px; color: var(--blue); background: var(--blue-tint); font-style: normal; }
`;
