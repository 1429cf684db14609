/** How a syncer tells whether an object of a custom kind is ready. Both look it up by group and kind, not version. */
export interface HealthCheck {
  readonly apiVersion: string;
  readonly kind: string;
  /** For Argo CD, which opens only Lua's base and table libraries. */
  readonly lua: string;
  /** For a Flux Kustomization's `healthCheckExprs`. Absent for a kind that Flux never applies. */
  readonly cel?: { readonly current: string; readonly inProgress?: string; readonly failed?: string };
}
