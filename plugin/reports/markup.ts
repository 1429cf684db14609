/** Keeps users' text from moving a cursor, ending a line or reversing the text around it. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\t]|[\p{Bidi_Control}\u2028\u2029\p{Cs}]/gu, '\uFFFD');
}

/** Markup that is safe to put in a page. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Part = Markup | string | number | false | undefined | readonly Part[];

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === 'object') return part.map(sourceOf).join('');
  if (part === false || part === undefined) return '';
  return visible(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template in which every value is escaped, unless it is markup already. */
export function markup(template: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(template.map((text, at) => text + sourceOf(parts[at])).join(''));
}

/** Our own sentences quote commands in backticks. */
export function prose(text: string): Part {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : part));
}

export function listOf(items: readonly Part[]): Part {
  return items.length > 0 && markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;
}

export function codeList(texts: readonly string[]): Part {
  return listOf(texts.map((text) => markup`<code>${text}</code>`));
}

export type Tone = 'red' | 'amber' | 'blue' | 'green' | 'plain';

export function badge(tone: Tone, text: string): Markup {
  return markup`<span class="badge ${tone}">${text}</span>`;
}

/** Figures by title. */
export function figureList(figures: readonly (readonly [string, Part])[]): Part {
  const items = figures.map(([title, figure]) => markup`<div><dt>${title}</dt><dd>${figure}</dd></div>`);
  return items.length > 0 && markup`<dl>${items}</dl>`;
}

export interface Row {
  readonly id?: string;
  readonly tone?: Tone;
  /** The first names the row. */
  readonly cells: readonly Part[];
}

/** On a phone each row of a `stacked` table is a card, whose cells carry their columns' titles. */
export function table(classes: string, titles: readonly string[], rows: readonly Row[]): Markup {
  const rowOf = ({ id, tone, cells: [name, ...cells] }: Row): Markup =>
    markup`<tr${id && markup` id="${id}"`}${tone && markup` class="${tone}"`}><th scope="row">${name}</th>${cells.map(
      (cell, at) => markup`<td data-title="${titles[at + 1]}">${cell}</td>`,
    )}</tr>`;
  return markup`<table class="${classes}"><thead><tr>${titles.map((title) => markup`<th scope="col">${title}</th>`)}</tr></thead><tbody>${rows.map(rowOf)}</tbody></table>`;
}
