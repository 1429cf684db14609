import type { FieldPath, Report } from '../base/diagnostics.js';
import { isFields } from '../base/records.js';
import { amountOf } from '../kube/quantity.js';
import { isGpu } from './gpus.js';
import type { Component, ComponentSpec, DynamoContainer } from './model.js';
import type { Container } from './pod-schema.js';

const PROBE_HANDLERS = ['exec', 'grpc', 'httpGet', 'tcpSocket'];
export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;

const LABEL_NAME = {
  pattern: /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  rule: 'at most 63 lower-case letters, digits and "-", with no "-" at an end',
};
const PORT_NAME = {
  pattern: /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
  rule: 'at most 15 lower-case letters, digits and single "-", with a letter, and no "-" at an end',
};
/** It is filled in after rendering, so only its user knows whether it will fit. */
const PLACEHOLDER = /\$\{|<.+>/;

export function handlersOf(probe: unknown): string[] | undefined {
  return isFields(probe) ? PROBE_HANDLERS.filter((handler) => handler in probe) : undefined;
}

export function containersOf({ main, frontendSidecar, pod }: ComponentSpec): (DynamoContainer | Container)[] {
  return [
    { ...main, name: 'main' },
    ...(frontendSidecar ? [frontendSidecar] : []),
    ...(pod?.containers ?? []),
    ...(pod?.initContainers ?? []),
  ];
}

function repeated(names: readonly string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(names.filter((name) => seen.has(name) || !seen.add(name)));
}

function namesOf(items: readonly { readonly name?: string }[] = []): string[] {
  return items.flatMap(({ name }) => name || []);
}

/** Kubernetes hands these out whole, and never more than it has. */
function checkGpus({ spec, declared }: Component, report: Report): void {
  const { limits = {}, requests = {} } = spec.main.resources ?? {};
  for (const [name, amount] of Object.entries({ ...limits, ...requests }).filter(([key]) => isGpu(key))) {
    if (!Number.isInteger(amountOf(amount))) {
      report.error(declared.path, `asks for ${amountOf(amount)} of ${name}: write a whole number`);
    } else if (limits[name] !== amount) {
      report.error(declared.path, `requests ${amount} of ${name}, so its limit must be ${amount} too: set both alike`);
    }
  }
}

/** What the API server would refuse in a component's pod. */
export function checkPod(component: Component, report: Report): void {
  const { spec, declared } = component;
  const { podPath, mainPath } = declared;
  const containers = containersOf(spec);
  const checkNames = (path: FieldPath, what: string, names: readonly string[], form?: typeof LABEL_NAME): void => {
    for (const name of repeated(names)) report.error(path, `the ${what} "${name}" is used twice: change or remove one`);
    for (const name of names.filter((each) => form && !form.pattern.test(each) && !PLACEHOLDER.test(each))) {
      report.error(path, `"${name}" is not a ${what}: use ${form?.rule}`);
    }
  };
  if (containers.slice(1).some(({ name, image }) => !name || !image)) {
    report.error(podPath, 'a container has no name or no image: give each both');
  }
  checkNames(podPath, 'container name', namesOf(containers), LABEL_NAME);
  checkNames([...podPath, 'volumes'], 'volume name', namesOf(spec.pod?.volumes), LABEL_NAME);
  checkNames([...podPath, 'resourceClaims'], 'claim name', namesOf(spec.pod?.resourceClaims), LABEL_NAME);
  for (const field of ['hostname', 'subdomain']) {
    const value = spec.pod?.[field];
    if (typeof value === 'string') checkNames([...podPath, field], field, [value], LABEL_NAME);
  }
  for (const container of containers) {
    const { name, ports = [], volumeMounts = [] } = container;
    const path = name === 'main' ? mainPath : podPath;
    checkNames(
      path,
      'mount path',
      volumeMounts.map(({ mountPath }) => mountPath),
    );
    checkNames(path, 'port name', namesOf(ports), PORT_NAME);
    for (const { containerPort } of ports.filter((port) => port.containerPort < 1 || port.containerPort > 65535)) {
      report.error(path, `${containerPort} is not a port: write a number from 1 to 65535`);
    }
    for (const probe of PROBES) {
      const handlers = handlersOf(container[probe]) ?? [];
      if (handlers.length > 1) report.error(path, `the ${probe} of ${name} has ${handlers.join(' and ')}: keep one`);
    }
  }
  checkGpus(component, report);
}
