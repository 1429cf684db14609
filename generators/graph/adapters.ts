import type { FieldPath } from '../base/diagnostics.js';
import type { DeclaredComponent } from './model.js';

/** Where a component asks for a scaling adapter, if it does. */
export function adapterFieldOf({ liveFields }: DeclaredComponent): FieldPath | undefined {
  return liveFields.find((path) => path.at(-1) === 'scalingAdapter');
}
