import type { Manifest } from '../kube/manifest.js';
import type { ObjectName } from '../kube/object-name.js';
import type { Custody } from './custody.js';
import type { Generation } from './generation.js';
import type { RolloutState } from './state.js';

/** All that Git remembers of one graph. */
export interface Ledger extends ObjectName {
  readonly state: RolloutState;
  /** The frozen form of each generation in `state`, in the same order. */
  readonly generations: readonly Generation[];
  /** The frontends and shared objects as last recorded. They are rendered once the source no longer has them. */
  readonly shared: readonly Manifest[];
  /** Absent until `advance` has seen the graph run. */
  readonly custody?: Custody;
}
