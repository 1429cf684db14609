import type { Origin } from '../base/diagnostics.js';
import type { Fields } from '../base/records.js';
import type { Backend } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';
import type { Generation } from '../ledger/ledger.js';
import type { RoleGoal } from '../planner/goal.js';
import type { FrontendCounts } from './autoscaled-frontends.js';
import type { ScalableRole } from './autoscaling.js';

/** What the source asks of one graph: all that rendering and rollouts need to know about a DGD. */
export interface CompiledGraph {
  readonly name: string;
  readonly namespace: string;
  readonly origin: Origin;
  readonly target: Backend;
  /** SHA-256 of `workerSource`. A new generation's id is its first 8 digits. */
  readonly fingerprint: string;
  readonly workerSource: Fields;
  /** By component name. */
  readonly roles: Readonly<Record<string, RoleGoal>>;
  /** Those that have a scalingAdapter. */
  readonly scalable?: Readonly<Record<string, ScalableRole>>;
  /** Of the frontends that an autoscaler aims at. */
  readonly frontendCounts?: FrontendCounts;
  /** What follows the source at once: frontends, RBAC, PVCs and their like; on the `operator` target, the DGD. */
  shared(): Manifest[];
  /** Present while `shared` holds the frontends back: what it will give after that. */
  sharedOnceReleased?(): Manifest[];
  /** The Dynamo release in one of its components' images, where that is known. */
  runtimeOf(image: string): string | undefined;
  /** Renders the workers as the generation `id`. */
  freeze(id: string): Generation;
}
