import { EVENT_ID, getScalarValue, parseEvents, type Event } from 'js-yaml';
import type { FieldPath } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';

interface Place {
  readonly line: number;
  readonly children?: ReadonlyMap<string, Place>;
}

export function countLineBreaks(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let offset = from; offset < to; offset++) if (text.charCodeAt(offset) === 10) count++;
  return count;
}

function offsetOf(event: Event): number {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart;
  return 'start' in event ? event.start : -1;
}

/** The place of each document in `text`, and of every field below it. A field stands where its key does. */
function placesIn(text: string, firstLine: number): ReadonlyMap<string, Place> {
  const events = parseEvents(text, { maxDepth: LIMITS.nesting });
  let next = 0;
  let line = firstLine;
  let counted = 0;

  function readChildren(keyed: boolean): Map<string, Place> {
    const children = new Map<string, Place>();
    for (let event = events[next++]; event && event.type !== EVENT_ID.POP; event = events[next++]) {
      const place = readNode(event);
      const value = keyed ? events[next++] : undefined;
      if (!value) children.set(String(children.size), place);
      else {
        const key = event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : '';
        children.set(key, { ...readNode(value), line: place.line });
      }
    }
    return children;
  }

  function readNode(event: Event): Place {
    const offset = Math.max(counted, offsetOf(event));
    line += countLineBreaks(text, counted, offset);
    counted = offset;
    if (event.type === EVENT_ID.SCALAR || event.type === EVENT_ID.ALIAS) return { line };
    const place = { line, children: readChildren(event.type === EVENT_ID.MAPPING) };
    return event.type === EVENT_ID.DOCUMENT ? (place.children.get('0') ?? place) : place;
  }

  return readChildren(false);
}

/** Finds the line of a path that starts with a document's index. The text is parsed once, when first asked. */
export function lineFinder(text: string, firstLine: number): (path: FieldPath) => number {
  let documents: ReadonlyMap<string, Place> | undefined;
  return (path) => {
    documents ??= placesIn(text, firstLine);
    let place: Place = { line: firstLine, children: documents };
    for (const key of path) {
      const child = place.children?.get(String(key));
      if (!child) break;
      place = child;
    }
    return place.line;
  };
}
