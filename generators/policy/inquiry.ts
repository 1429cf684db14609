import type { WorkerReading } from './worker-metrics.js';

// What is asked of pods and of Prometheus, and what comes back. The asking is `plugin/`'s.

export interface PodAddress {
  readonly namespace: string;
  readonly name: string;
  readonly ip?: string;
  readonly port: number;
}

/** A role, on the old side of a comparison or on the new. */
export interface Cohort {
  readonly side: 'old' | 'new';
  readonly role: string;
  readonly isPrefill: boolean;
}

export interface MeasuringOrder {
  /** A measurement lasts for as long as this stays the same. */
  readonly key: string;
  readonly warmUpMs: number;
  readonly intervalMs: number;
  readonly workers: readonly (PodAddress & Cohort)[];
  /** One for each check, and absent for a comparison. */
  readonly queries: readonly (string | undefined)[];
}

export interface RoutingOrder {
  readonly frontends: readonly PodAddress[];
  /** Last good's workers, which know the adapters that were loaded at run time. */
  readonly adapterHosts: readonly PodAddress[];
}

export interface Inquiry {
  readonly routing?: RoutingOrder;
  readonly measuring?: MeasuringOrder;
}

/** A problem is in our own words, never in those of whoever was asked. */
export type Answer<Value> =
  { readonly value: Value; readonly problem?: undefined } | { readonly value?: undefined; readonly problem: string };

/** A complete generation that a frontend sends a model's requests to. */
export interface Route {
  readonly model: string;
  readonly dynamoNamespace: string;
  /** By Dynamo's worker type. */
  readonly workers: ReadonlyMap<string, number>;
}

export interface RoutingAnswers {
  /** When they were asked for, in epoch milliseconds. */
  readonly at: number;
  /** By the frontend's pod. */
  readonly routes: ReadonlyMap<string, Answer<readonly Route[]>>;
  readonly adapters: readonly string[];
}

export interface Sample {
  readonly at: number;
  readonly workers: readonly (Cohort & { readonly name: string; readonly answer: Answer<WorkerReading> })[];
  readonly queries: readonly (Answer<number> | undefined)[];
}

/** Anything older says nothing of the present. */
export const MAX_ANSWER_AGE_MS = 30_000;
